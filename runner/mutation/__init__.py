"""Finds, generates and weaves edits into source text. It knows nothing of devices or plans."""
