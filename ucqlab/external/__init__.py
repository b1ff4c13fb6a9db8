"""Slow and external solvers that take one sample at a time."""
