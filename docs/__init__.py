"""The manual, which ships with the course."""
