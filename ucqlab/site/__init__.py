"""Site data: soundings and spreadsheets, as tables."""
