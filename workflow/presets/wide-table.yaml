# A shorter benchmark, for a large table with hundreds of columns under `tables`.
protocols: [controlled-wide]
seeds: 3
noise: { symmetric: [0.2], asymmetric: [] }
protocol_settings:
  controlled-wide:
    description: As controlled, but with 400 steps however many rows there are.
    extends: controlled-short
    batch: { per_epoch: 8 }
