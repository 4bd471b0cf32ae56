datasets: []
tables: { made-up: { path: made-up.csv, target: y } }
losses: [roll-aoc, bce]
seeds: 3
device: cpu
noise: { symmetric: [0.2], asymmetric: [] }
protocol_settings: { controlled: { epochs: 15 } }
