"""Reads and validates TOML plans. Knows nothing of devices or arrays."""
