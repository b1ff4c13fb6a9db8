"""Random fields: properties that vary in space (Green 2018, chapter 3)."""
