"""Speed, as ratios. `python -m benchmarks` runs them all, from the repository's root."""
