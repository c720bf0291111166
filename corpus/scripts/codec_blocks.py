"""Whole blocks of an integer neural codec, at a small size."""

from collections.abc import Iterator
from typing import Any

from convolutions import INT8, INT16, UINT8, convolve, requantise
from draw import within
from elementwise import look_up
from normalisation import igdn
from sketch import ROUNDINGS, Sketch

from runner.graph.interval import Interval
from runner.graph.nodes import Dtype, Rounding

SAME = (1, 1, 1, 1)


def _layer(
    s: Sketch,
    x: str,
    dtype: Dtype,
    rounding: Rounding,
    op: str = "conv",
    weights: Interval = INT8,
    **keys: Any,
) -> str:
    name = convolve(s, op, x, weights, **{"outputs": 4, "padding": SAME, **keys})
    requantise(s, dtype, rounding)
    return name


def _upsample(s: Sketch, x: str, dtype: Dtype, rounding: Rounding, **keys: Any) -> str:
    return _layer(s, x, dtype, rounding, "conv_transpose", stride=(2, 2), output_padding=(1, 1), **keys)


def blocks() -> Iterator[Sketch]:
    for rounding in ROUNDINGS:
        s = Sketch(f"codec-analysis-{rounding}", "Pixels to latents through two strided layers.")
        x = _layer(s, s.input((3, 8, 8), UINT8), "int16", rounding, stride=(2, 2))
        _layer(s, s.node("leaky", x, dtype="int16", shift=3), "int8", rounding, stride=(2, 2))
        yield s

        s = Sketch(f"codec-residual-{rounding}", "A depthwise and a pointwise layer around a skip.")
        x = s.input((4, 4, 5), INT8)
        inner = s.node("relu", _layer(s, x, "int8", rounding, groups=4), dtype="int8")
        inner = _layer(s, inner, "int8", rounding, window=(1, 1), padding=(0, 0, 0, 0))
        s.node("add", x, inner, dtype="int8", policy="clamp")
        yield s

        s = Sketch(f"codec-synthesis-{rounding}", "Latents to pixels: dequantise, upsample, shuffle, crop.")
        steps = {"multiplier": s.draw.integers(3, Interval(900, 4000)), "offset": s.draw.integers(3, INT8)}
        x = s.node(
            "chscale", s.input((3, 2, 3), INT8), dtype="int16", shift=[4, 5, 6], rounding=rounding, **steps
        )
        x = s.node("leaky", _upsample(s, x, "int16", rounding), dtype="int16", shift=2)
        x = s.node("pixel_shuffle", _layer(s, x, "uint8", rounding), dtype="uint8", factor=2)
        s.node("slice", x, dtype="uint8", start=(0, 0, 1), stop=(1, 7, 11))
        yield s

        s = Sketch(f"codec-subpixel-{rounding}", "Upsampling as four phases that are merged.")
        x = s.node("pad", s.input((2, 3, 3), INT8), dtype="int8", before=(0, 1, 1), after=(0, 0, 0))
        phases = [
            _layer(s, x, "int8", rounding, outputs=2, window=(2, 2), padding=(0, 0, 0, 0)) for _ in "0123"
        ]
        s.node("clamp", s.node("subpos_merge", *phases, dtype="int8"), dtype="int8", low=-100, high=90)
        yield s

        s = Sketch(f"codec-recurrent-{rounding}", "A gated memory of earlier frames.", steps=3)
        memory = s.state((2, 3, 4), dtype="int16", range=[-8000, 8000], policy="clamp")
        both = s.node("concat", s.input((2, 3, 4), within(8000)), memory, dtype="int16")
        gate = look_up(s, _layer(s, both, "int16", rounding, outputs=2), "softsign")
        change = s.node("sub", _layer(s, both, "int16", rounding, outputs=2), memory)
        s.store(memory, s.node("add", memory, s.node("mul", gate, change, shift=16, rounding=rounding)))
        yield s

        s = Sketch(f"codec-16-bit-{rounding}", "Layers of 16-bit weights, whose sums pass 32 bits.")
        x = _layer(s, s.input((4, 3, 3), INT16), "int16", rounding, weights=INT16)
        _upsample(s, s.node("leaky", x, dtype="int16", shift=1), "int16", rounding, weights=INT16, outputs=2)
        yield s

        s = Sketch(f"codec-igdn-{rounding}", "Upsampling layers with a normalisation between them.")
        x = _upsample(s, s.input((3, 2, 2), INT8), "int16", rounding)
        _upsample(
            s, igdn(s, x, "codec", rounding, dtype="int16", policy="clamp"), "uint8", rounding, outputs=2
        )
        yield s


FAMILIES = (blocks,)
