"""Reads vectors that were recorded on an AIE2. They are third-party data, kept outside the repository."""

import functools
import json
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).parents[5] / "shared" / "aie2-vectors"
OPERATIONS = [
    *("srs acc64", "ups int16", "pack int16", "mmul int8", "mmul int16", "bf16_floor_to_int32 bfloat16"),
    *("float_to_bf16 float", "bf16_to_float bfloat16", "mmul bfloat16"),
    *("add float", "sub float", "add bfloat16", "sub bfloat16"),
]
ROUNDINGS = {
    **{None: 0, "floor": 0, "ceil": 1, "symmetric_floor": 2, "symmetric_ceil": 3, "negative_inf": 8},
    **{"positive_inf": 9, "symmetric_zero": 10, "symmetric_inf": 11, "conv_even": 12, "conv_odd": 13},
}
SATURATIONS = {None: 0, "none": 0, "saturate": 1, "symmetric": 3}
FLOAT_SHIFTS = {"float": 0, "bfloat16": 16}


@functools.cache
def cases():
    return {
        case["name"]: case for path in FOLDER.glob("*.json") for case in json.loads(path.read_text())["cases"]
    }


def rows(floats):
    return [
        {
            "case": name,
            "operation": OPERATIONS.index(f"{case['operation']} {case['input_types'][0]}"),
            "lanes": len(case["expected"]),
            "rounding": ROUNDINGS[case["rounding"]],
            "saturation": SATURATIONS[case["saturation"]],
            "shift": case["shift"] or 0,
        }
        for name, case in sorted(cases().items())
        if (case["output_type"] in FLOAT_SHIFTS) == floats
    ]


def integer_rows():
    return rows(floats=False)


def float_rows():
    return rows(floats=True)


def padded(values, size):
    return np.pad(np.array(values, np.int64).astype(np.int32), (0, size - len(values)))


def first(case, shape):
    return padded(cases()[case]["inputs"][0], shape[0])


def last(case, shape):
    return padded(cases()[case]["inputs"][-1], shape[0])


def expected(case, lanes):
    values, kind = padded(cases()[case]["expected"], lanes + 32), cases()[case]["output_type"]
    return (values << FLOAT_SHIFTS[kind]).view(np.float32) if kind in FLOAT_SHIFTS else values
