# The study that `roll-bench compare` chooses for a large table.
protocols: [controlled-short]
seeds: 3
noise: { symmetric: [0.2], asymmetric: [] }
