"""Makes inputs and expected outputs, and compares outputs. Knows nothing of devices."""
