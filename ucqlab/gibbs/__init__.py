"""Solving an equation as inference on its residual (Green 2018, chapter 6)."""
