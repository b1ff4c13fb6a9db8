"""Estimators of a failure probability. They know a `Model`, never the problem behind it."""
