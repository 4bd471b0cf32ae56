datasets: [vehicle2]
protocols: [controlled, thesis]
seeds: 2
device: cpu
noise: { symmetric: [0.2], asymmetric: [0.2] }
protocol_settings:
  controlled: { epochs: 30, patience: 15, batch: { size: 256 } }
  thesis:
    features: raw
    epochs: 30
    first_epoch: 5
    methods: { fitted_roc: { epochs: 30, params: { schedule_epochs: 20, schedule_every: 5 } } }
