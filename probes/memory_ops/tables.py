"""The parameters of the probes of plans/memory-ops.toml."""

ROW_RANGES = [{"first": first, "count": count} for first in range(32) for count in range(1, 33 - first)]
POSITIONS = [{"position": position} for position in range(96)]
