# The study that `roll-bench compare` chooses for a table of middling size.
seeds: 5
noise: { symmetric: [0.2], asymmetric: [] }
