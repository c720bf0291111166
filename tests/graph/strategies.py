"""One-node graphs of every operator, with inputs inside their declared ranges."""

from math import prod
from typing import NamedTuple

import numpy as np
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

from runner.graph.model import Graph, parse_graph

OPS = (
    *(
        "conv",
        "conv_transpose",
        "rescale",
        "chscale",
        "mul",
        "add",
        "sub",
        "min",
        "max",
        "neg",
        "abs",
        "relu",
    ),
    *("clamp", "leaky", "lut16", "igdn", "pixel_shuffle", "subpos_merge", "slice", "concat", "pad"),
)
ROUNDINGS = ("floor", "half_up", "half_even", "half_away")
TABLE = (np.arange(65536) * 40503 % 65536 - 32768).astype(np.int16)


def seeded(examples):
    return settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )


class Case(NamedTuple):
    node: dict
    graph: Graph
    inputs: dict
    operands: list
    shape: tuple


def single_node(node, inputs, constants=None, ranges=None):
    """A graph around one node, named y, that reads the inputs and then the constants."""
    constants = constants or {}
    return parse_graph(
        {
            "inputs": {
                name: {"dtype": x.dtype.name, "shape": x.shape, "range": (ranges or {}).get(name)}
                for name, x in inputs.items()
            },
            "constants": {
                name: {"dtype": c.dtype.name, "shape": c.shape, "values": c} for name, c in constants.items()
            },
            "nodes": [{"name": "y", "inputs": [*inputs, *constants], "dtype": "int64", **node}],
            "outputs": ["y"],
        }
    )


class _Maker:
    def __init__(self, random):
        self.random = random
        self.inputs, self.ranges, self.constants = {}, {}, {}

    def limits(self, most=64):
        # These sizes put sums on both sides of what float32, float64 and int64 hold.
        top = 1 << min(self.random.choice((2, 3, 8, 12, 13, 16, 26, 28, 32, 33, 63, 64)), most) - 1
        return sorted(self.among(-top, top - 1) for _ in range(2))

    def among(self, low, high):
        return self.random.choice((low, high, self.random.randint(low, high)))

    def values(self, count, limits=None):
        limits = limits or self.limits()
        return [self.among(*limits) for _ in range(count)]

    def sizes(self, count, low=1, high=3):
        return [self.random.randint(low, high) for _ in range(count)]

    def shift(self):
        return self.random.choice((0, 1, 2, 63, self.random.randint(0, 63)))

    def rounding(self):
        return {"shift": self.shift(), "rounding": self.random.choice(ROUNDINGS)}

    def input(self, shape, dtype="int64"):
        name, limits = f"x{len(self.inputs)}", self.limits(np.iinfo(dtype).bits)
        self.inputs[name] = np.array(self.values(prod(shape), limits), dtype).reshape(shape)
        self.ranges[name] = limits

    def constant(self, shape, limits=None):
        self.constants["c"] = np.array(self.values(prod(shape), limits), np.int64).reshape(shape)

    def convolution(self, op):
        groups, channels, outputs = self.sizes(3, high=2)
        window, stride, dilation = self.sizes(2), self.sizes(2), self.sizes(2, high=2)
        padding = self.sizes(4, 0, self.random.choice((0, 2)))
        keys = {"groups": groups, "stride": stride, "dilation": dilation, "padding": padding}
        reach = [
            d * (k - 1) + 1 - padding[i] - padding[i + 2]
            for i, (d, k) in enumerate(zip(dilation, window, strict=True))
        ]
        if op == "conv":
            size = [max(r, 1) + extra for r, extra in zip(reach, self.sizes(2, 0), strict=True)]
            out = [len(range(0, n - r + 1, s)) for n, r, s in zip(size, reach, stride, strict=True)]
            self.constant((groups * outputs, channels, *window))
        else:
            size = [max(2 - r, 1) + extra for r, extra in zip(reach, self.sizes(2, 0, 1), strict=True)]
            keys["output_padding"] = self.sizes(2, 0, 2)
            out = [(size[i] - 1) * stride[i] + reach[i] + keys["output_padding"][i] for i in range(2)]
            self.constant((groups * channels, outputs, *window))
        self.input((groups * channels, *size))
        outputs *= groups
        if self.random.random() < 0.6:
            keys["bias"] = self.values(outputs)
        if self.random.random() < 0.5:
            keys["post"] = {
                "multiplier": self.values(outputs),
                "offset": self.values(outputs),
                **self.rounding(),
            }
        return keys, (outputs, *out)

    def node(self, op):
        """The node's keys, and the shape that it must give."""
        c, h, w = shape = self.sizes(3)
        match op:
            case "conv" | "conv_transpose":
                return self.convolution(op)
            case "mul" | "add" | "sub" | "min" | "max":
                sides = [self.random.choice(((n, n), (1, n), (n, 1))) for n in shape]
                for side in zip(*sides, strict=True):
                    self.input(side)
                return self.rounding() if op == "mul" else {}, shape
            case "lut16":
                self.input(shape, "int16")
                self.constants["c"] = TABLE
                return {}, shape
            case "pixel_shuffle":
                (r,) = self.sizes(1)
                self.input((c * r * r, h, w))
                return {"factor": r}, (c, h * r, w * r)
            case "subpos_merge":
                for _ in range(4):
                    self.input(shape)
                return {}, (c, 2 * h, 2 * w)
            case "concat":
                axis, lengths = self.random.randrange(3), self.sizes(*self.sizes(1))
                for length in lengths:
                    self.input([*shape[:axis], length, *shape[axis + 1 :]])
                return {"axis": axis}, [*shape[:axis], sum(lengths), *shape[axis + 1 :]]
            case "slice" | "pad":
                before, after = self.sizes(3, 0, 2), self.sizes(3, 0, 2)
                larger = np.sum([before, shape, after], axis=0).tolist()
                self.input(larger if op == "slice" else shape)
                if op == "pad":
                    return {"before": before, "after": after}, larger
                return {"start": before, "stop": np.add(before, shape).tolist()}, shape
        self.input(shape)
        return self.parameters(op, c), shape

    def parameters(self, op, channels):
        match op:
            case "rescale":
                return {"multiplier": self.values(1)[0], **self.rounding()}
            case "chscale":
                lists = {"multiplier": self.values(channels), "offset": self.values(channels)}
                return self.rounding() | lists | {"shift": [self.shift() for _ in range(channels)]}
            case "clamp":
                return dict(zip(("low", "high"), self.limits(), strict=True))
            case "leaky":
                return {"shift": self.shift()}
            case "igdn":
                self.constant((channels, channels), (0, abs(self.limits(63)[0])))
                beta = self.values(channels, (0, abs(self.limits(63)[0])))
                return {"beta": beta, "gamma_shift": self.shift(), **self.rounding()}
        return {}


def cases(op):
    return st.builds(make_case, st.just(op), st.randoms(use_true_random=True))


def make_case(op, random):
    maker = _Maker(random)
    keys, shape = maker.node(op)
    node = {"op": op, **keys}
    graph = single_node(node, maker.inputs, maker.constants, maker.ranges)
    operands = [*maker.inputs.values(), *maker.constants.values()]
    return Case(node, graph, maker.inputs, operands, tuple(shape))
