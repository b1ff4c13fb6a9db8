"""Each chapter's manifest, findings and recorded results, as package data."""
