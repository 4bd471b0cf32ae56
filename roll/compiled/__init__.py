"""Numba kernels for CPU tensors. They take and return NumPy arrays, in float64."""
