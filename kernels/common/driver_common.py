"""What the bundled drivers share."""

from typing import NamedTuple

from runner.graph import nodes
from runner.graph.certificate import WIDTHS, Certificate
from runner.graph.nodes import Rounding

# The kernels number the modes in this order.
ROUNDINGS: tuple[Rounding, ...] = ("floor", "half_up", "half_even", "half_away")


class Scaling(NamedTuple):
    """round(x * multiplier, shift) + offset"""

    multiplier: int
    shift: int
    offset: int


def uncertified(certificate: Certificate, bits: int, forced: bool) -> str | None:
    """Why no bundled kernel may run the graph at this width."""
    if bits not in WIDTHS:
        return f"the kernel has no width of {bits} bits"
    if not forced and (reason := certificate.why_not(bits)):
        return f"not certified for {bits} bits: {reason}"
    return None


def scalings(node: nodes.Rescale | nodes.ChScale, channels: int) -> list[Scaling]:
    """One for each channel."""
    if isinstance(node, nodes.Rescale):
        return [Scaling(node.multiplier, node.shift, 0)] * channels
    return list(map(Scaling, node.multiplier, node.shift, node.offset))
