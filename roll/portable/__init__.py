"""Plain torch operations that run on any device and never read a value on the host."""
