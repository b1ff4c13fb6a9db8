"""Accurate probabilities from inaccurate models (Koutsourelakis 2009, 2010)."""
