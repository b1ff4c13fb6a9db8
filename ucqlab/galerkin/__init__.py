"""The Galerkin method with a learned basis (Green 2018, chapter 7)."""
