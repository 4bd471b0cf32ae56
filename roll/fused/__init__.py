"""The losses and their gradients as Triton kernels. Importing a module here imports Triton.

`PooledKDE`'s sum over pairs is in `pairs`. A `KDE` takes a sort and three kernels: `describe` splits each
column into its classes and finds their bandwidths, `solve` finds the thresholds, and `spread` hands each row
its gradient. Pairs are evaluated in the scores' precision, and sums over rows alone in float64. Nothing waits
for the host, and no sum depends on the order of threads.

Triton reads annotations as instructions to its compiler, so a kernel annotates only its constants.
Triton's interpreter cannot multiply a constant by a tensor, so the tensor always comes first.
"""
