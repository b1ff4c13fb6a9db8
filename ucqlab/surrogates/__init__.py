"""Neural networks and other cheap stand-ins for a model (Green 2018, chapter 5)."""
