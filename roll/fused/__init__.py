"""The KDE loss and its gradient as a sort and three Triton kernels. Importing a module here imports Triton.

`describe` splits each column into its classes and finds their bandwidths, `solve` finds the thresholds, and
`spread` hands each row its gradient. Pairs of a threshold and a score are evaluated in the scores' precision,
and sums over rows alone in float64. Nothing waits for the host, and no sum depends on the order of threads.

Triton reads annotations as instructions to its compiler, so a kernel annotates only its constants.
Triton's interpreter cannot multiply a constant by a tensor, so the tensor always comes first.
"""
