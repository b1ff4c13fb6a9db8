"""Inference and decisions on discrete models (Green 2018, chapter 2)."""
