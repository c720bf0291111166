"""Writes operations on tiles as C functions.

A shape is "HxW": 1x1 is a scalar, 1xW a vector. An operand of one row is broadcast along y, and one of
one column along x.
"""

from typing import NamedTuple

C_TYPES = {
    "int8": "int8_t",
    "uint16": "uint16_t",
    "int32": "int32_t",
    "float32": "float",
}
_ARITHMETIC = {"add": "+", "sub": "-", "mul": "*", "div": "/"}
_COMPARISONS = {"lt": "<", "le": "<=", "eq": "==", "ne": "!=", "ge": ">=", "gt": ">"}
_CHOICES = {"min": "<", "max": ">"}


class Tile(NamedTuple):
    name: str
    height: int
    width: int

    def at(self, row: str, column: str) -> str:
        """An axis of length 1 is not indexed, which is what broadcasts it."""
        terms = []
        if self.height > 1:
            terms.append(f"{row} * {self.width}" if self.width > 1 else row)
        if self.width > 1:
            terms.append(column)
        return f"{self.name}[{' + '.join(terms) or 0}]"


def _tile(name: str, shape: str) -> Tile:
    height, width = map(int, shape.split("x"))
    return Tile(name, height, width)


def _loop(index: str, count: int, body: list[str]) -> list[str]:
    if count == 1:
        return body
    return [f"for (int {index} = 0; {index} < {count}; {index}++) {{", *(f"  {line}" for line in body), "}"]


def _combine(op: str, element: str, left: str, right: str) -> str:
    if op in _CHOICES:
        return f"{left} {_CHOICES[op]} {right} ? {left} : {right}"
    if op in _COMPARISONS:
        return f"{left} {_COMPARISONS[op]} {right}"
    if op not in _ARITHMETIC:
        raise ValueError(f"unknown operation {op}")
    if element.startswith("float"):
        return f"{left} {_ARITHMETIC[op]} {right}"
    if op == "div":
        raise ValueError("integers are not divided")
    # Integers wrap, which C promises of unsigned ones alone.
    return f"(uint32_t){left} {_ARITHMETIC[op]} {right}"


def _broadcast(ours: int, theirs: int) -> int:
    if ours != theirs and 1 not in (ours, theirs):
        raise ValueError(f"cannot broadcast {ours} against {theirs}")
    return max(ours, theirs)


def _elementwise(op: str, element: str, a: Tile, b: Tile) -> list[str]:
    out = Tile("out", _broadcast(a.height, b.height), _broadcast(a.width, b.width))
    value = _combine(op, element, a.at("y", "x"), b.at("y", "x"))
    return _loop("y", out.height, _loop("x", out.width, [f"{out.at('y', 'x')} = {value};"]))


def _matmul_transposed(element: str, a: Tile, b: Tile) -> list[str]:
    if a.width != b.width:
        raise ValueError(f"the depths {a.width} and {b.width} differ")
    out = Tile("out", a.height, b.height)
    product = _combine("mul", element, a.at("y", "k"), b.at("x", "k"))
    target = out.at("y", "x")
    body = [f"{target} = 0;", *_loop("k", a.width, [f"{target} += {product};"])]
    return _loop("y", out.height, _loop("x", out.width, body))


def write(name: str, op: str, element: str, left: str, right: str) -> str:
    """A comparison gives 1 or 0 in the operands' type. `matmul` is left times the transpose of right."""
    if element not in C_TYPES:
        raise ValueError(f"unknown element type {element}")
    a, b, kind = _tile("a", left), _tile("b", right), C_TYPES[element]
    body = _matmul_transposed(element, a, b) if op == "matmul" else _elementwise(op, element, a, b)
    head = f"static void {name}(const {kind} *a, const {kind} *b, {kind} *out) {{"
    return "\n".join([head, *(f"  {line}" for line in body), "}", ""])
