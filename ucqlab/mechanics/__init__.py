"""Deterministic finite element solvers that take a batch of parameters."""
