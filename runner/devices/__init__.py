"""Discovers devices, builds for them and calls them. Knows nothing of plans or expectations."""
