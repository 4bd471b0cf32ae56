# A shorter benchmark, for a large table under `tables`.
protocols: [controlled-short]
seeds: 3
noise: { symmetric: [0.2], asymmetric: [] }
