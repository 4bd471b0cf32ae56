# A shorter benchmark, for a table of middling size under `tables`.
seeds: 5
noise: { symmetric: [0.2], asymmetric: [] }
