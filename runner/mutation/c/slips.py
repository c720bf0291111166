"""The mistakes that are peculiar to kernels: modes, shifts, widths, lanes and tails."""

import re
from collections.abc import Iterator, Mapping

from tree_sitter import Node

from runner.mutation import swaps
from runner.mutation.c.names import Kind, Names
from runner.mutation.c.operators import Mutation, Operator, is_stream, shifted
from runner.mutation.c.source import LOOPS, bare, declarators, enclosing, parent_type, span_of


def _both_ways(*pairs: str) -> dict[str, str]:
    return {one: other for pair in pairs for one, other in (pair.split(), pair.split()[::-1])}


# For each mode, the one that differs least, and one that differs widely.
_ROUNDING = {
    mode: (nearest, "conv_even" if "floor" in mode or "ceil" in mode else "floor")
    for mode, nearest in _both_ways(
        "floor symmetric_floor",
        "ceil symmetric_ceil",
        "positive_inf symmetric_inf",
        "negative_inf symmetric_zero",
        "conv_even conv_odd",
    ).items()
}
_SATURATION = {"saturate": ("none", "symmetric"), "symmetric": ("none", "saturate"), "none": ("saturate",)}
_MODES: dict[str, tuple[str, Mapping[str, tuple[str, ...]]]] = {
    "rounding_mode": ("rounding-mode", _ROUNDING),
    "saturation_mode": ("saturation-mode", _SATURATION),
}
_RAW_ROUNDING = _both_ways(
    "rnd_floor rnd_ceil",
    "rnd_sym_floor rnd_sym_ceil",
    "rnd_pos_inf rnd_sym_inf",
    "rnd_neg_inf rnd_sym_zero",
    "rnd_conv_even rnd_conv_odd",
)
_CALLS = {
    "min-max": _both_ways("min max", "fmin fmax", "fminf fmaxf", "reduce_min reduce_max", "MIN MAX"),
    "rounding-mode": _both_ways("floor ceil", "floorf ceilf")
    | {"round": "rint", "roundf": "rintf", "lround": "lrint", "lroundf": "lrintf", "trunc": "floor"}
    | {"rint": "round", "rintf": "roundf", "lrint": "lround", "lrintf": "lroundf", "truncf": "floorf"}
    | {"nearbyint": "round", "nearbyintf": "roundf"},
    "saturation-mode": {"set_sat": "clr_sat", "saturating_add": "add", "saturating_sub": "sub"},
    "arithmetic": _both_ways("add sub", "mac msc", "mac_square msc_square"),
    "boundary": _both_ways("lt le", "gt ge"),
    "comparison": _both_ways("eq neq"),
    "bitwise": _both_ways("bit_and bit_or", "band bor") | {"bit_xor": "bit_or"},
    "shift-direction": _both_ways("upshift downshift"),
    "lanes": _both_ways(
        "filter_even filter_odd",
        "interleave_zip interleave_unzip",
        *(f"shuffle_up{kind} shuffle_down{kind}" for kind in ("", "_fill", "_rotate", "_replicate")),
    ),
}
# The position of the shift among a call's arguments.
_SHIFTS = {"to_vector": 0, "from_vector": 1, "to_fixed": 1, "to_float": 1, "upshift": 1, "downshift": 1}
_SHIFTS |= dict.fromkeys(("srs", "lsrs", "ssrs", "ups", "lups", "sups", "logical_downshift"), 1)
_ORDERED = ("concat", "select", "interleave_zip", "interleave_unzip", "shuffle_up_fill", "shuffle_down_fill")
_CALLEE = re.compile(r"(.*?)(\w+)\s*(?:<.*>)?\s*", re.DOTALL)
_FIXED_WIDTH = re.compile(r"((?:std::)?)(u?)int(8|16|32|64)(_t)?")
_OTHER_SIGN = {"int": "unsigned", "unsigned": "int", "unsigned int": "int", "long long": "unsigned long long"}
_NARROWER = {
    "int": "short",
    "long": "int",
    "long long": "int",
    "unsigned": "unsigned short",
    "double": "float",
}


def mode(names: Names, node: Node) -> Iterator[Mutation]:
    name = node.child_by_field_name("name")
    operator, others = _MODES.get(names.source.field(node, "scope"), ("", {}))
    for other in others.get(names.source.of(name), ()):
        yield Mutation(operator, span_of(name or node), other)


def raw_mode(names: Names, node: Node) -> Iterator[Mutation]:
    if other := _RAW_ROUNDING.get(names.source.of(node)):
        yield Mutation("rounding-mode", span_of(node), other)


def shift_amount(names: Names, node: Node) -> Iterator[Mutation]:
    if names.source.field(node, "operator") in ("<<", ">>", "<<=", ">>=") and not is_stream(node):
        yield from _other_shifts(names, node.children[-1])


def _other_shifts(names: Names, amount: Node) -> Iterator[Mutation]:
    # A literal in the amount is moved by one anyway.
    if not re.search(r"(^|[-+]\s*)\d\w*$", names.source.of(bare(amount))):
        for by in ("+ 1", "- 1"):
            text = shifted(names, amount, by)
            yield Mutation(
                "shift-amount",
                span_of(amount),
                text if parent_type(amount) == "argument_list" else f"({text})",
            )


def call(names: Names, node: Node) -> Iterator[Mutation]:
    source = names.source
    function, argument_list = node.children[0], node.children[-1]
    if not (callee := _CALLEE.fullmatch(source.of(function))):
        return
    prefix, name = callee.groups()
    at = function.start_byte + callee.start(2), function.start_byte + callee.end(2)
    arguments = argument_list.named_children
    is_member = bool(re.search(r"(\.|->)\s*(template\s*)?$", prefix))
    # The file's own function may have no counterpart, or one with other parameters.
    is_own = not re.search(r"\b(aie|std)::", prefix) and name in names.functions

    for operator, others in _CALLS.items():
        other = others.get(name)
        if (
            other is None
            or (operator == "arithmetic" and prefix.lstrip(":") not in ("", "aie::"))
            or (name == "min" and not arguments)
        ):
            continue
        if other in names.functions or not (is_own or name.isupper()):
            yield Mutation(operator, at, other)
    if is_own:
        return
    if is_member and name in ("mac", "mul"):
        yield Mutation("mac-mul", at, "mul" if name == "mac" else "mac")
    elif name in ("mac", "mac_square") and len(arguments) > 1:
        between = source.text[at[1] : arguments[0].start_byte]
        if between == "(" and prefix.endswith("aie::"):
            between = f"{_wide_tag(names, arguments[0])}("
        yield Mutation("mac-mul", (at[0], arguments[1].start_byte), name.replace("mac", "mul") + between)
    if name in ("abs", "fabs", "fabsf", "neg") and len(arguments) == 1 and not is_member:
        yield Mutation("drop-unary", span_of(node), f"({source.written(arguments[0])})")
    if name in _SHIFTS and len(arguments) > _SHIFTS[name]:
        yield from _other_shifts(names, arguments[_SHIFTS[name]])
    if name in _ORDERED and len(arguments) > 1 and source.of(arguments[0]) != source.of(arguments[1]):
        first, second = arguments[:2]
        between = source.text[first.end_byte : second.start_byte]
        yield Mutation(
            "lanes",
            (first.start_byte, second.end_byte),
            source.written(second) + between + source.written(first),
        )
    if (
        name == "static_cast"
        and len(arguments) == 1
        and (target := re.search(r"<\s*(.*?)\s*>$", callee[0], re.DOTALL))
    ):
        span = function.start_byte + target.start(1), function.start_byte + target.end(1)
        yield from _other_casts(names, node, span, arguments[0])
    elif (
        names.kind_of_type(callee[0]) is Kind.INTEGER
        and len(arguments) == 1
        and "int" in name
        and name != "int"
    ):
        yield from _other_casts(names, node, span_of(function), arguments[0])


def _wide_tag(names: Names, accumulator: Node) -> str:
    """A product is as narrow as its operands allow, unless it is told the accumulator's width."""
    variable = names.variable(names.source.of(accumulator).partition("[")[0], accumulator.start_byte)
    type_name = names.resolved(names.source.field(variable.declaration, "type")) if variable else ""
    tag = re.search(r"accum\s*<\s*(\w+)", type_name)
    return f"<{tag[1]}>" if tag and tag[1] not in ("acc32", "accfloat") else ""


def half(names: Names, node: Node) -> Iterator[Mutation]:
    member = node.children[-1]
    if other := _both_ways("first second").get(names.source.of(member)):
        owner = names.variable(names.source.of(node.children[0]), node.start_byte)
        if "interleave" in names.source.of(owner.declarator if owner else node):
            yield Mutation("lanes", span_of(member), other)


def cast(names: Names, node: Node) -> Iterator[Mutation]:
    target, value = node.child_by_field_name("type"), node.child_by_field_name("value")
    if target and value:
        yield from _other_casts(names, node, span_of(target), value)


def _other_casts(names: Names, node: Node, target: tuple[int, int], value: Node) -> Iterator[Mutation]:
    type_name = names.source.code[slice(*target)]
    if _is_deduced_argument(names, node):
        return
    if narrower := _narrower(names, type_name):
        yield Mutation("narrow", target, narrower)
    # A value that is only stored keeps its bits under either sign.
    is_stored = parent_type(node) in ("return_statement", "init_declarator") or (
        node.parent is not None and names.source.field(node.parent, "operator") == "="
    )
    is_wrapped = _is_widest(names, type_name) and not _is_ordered(names, node)
    if (
        not (is_stored or is_wrapped)
        and bare(value).type != "number_literal"
        and (other := _other_sign(names, type_name))
    ):
        yield Mutation("signedness", target, other)


def _is_widest(names: Names, type_name: str) -> bool:
    """Sums and products of such a type have the same bits under either sign, and are never widened."""
    return bool(re.search("64|long", names.resolved(type_name)))


def _is_ordered(names: Names, node: Node) -> bool:
    while node.parent and node.parent.type in ("parenthesized_expression", "binary_expression"):
        node = node.parent
        if names.source.field(node, "operator") in (">>", "/", "%", *swaps.BOUNDARY):
            return True
    return False


def _is_deduced_argument(names: Names, node: Node) -> bool:
    """Whether the type goes to a function that may have no overload for another."""
    while node.parent and node.parent.type in ("parenthesized_expression", "binary_expression"):
        node = node.parent
    if parent_type(node) == "initializer_list":
        return True
    function = node.parent.prev_sibling if node.parent and node.parent.type == "argument_list" else None
    callee = _CALLEE.fullmatch(names.source.of(function))
    if function is None or callee is None or callee[2] in names.functions:
        return False
    if callee[0].endswith(">") or names.source.mask[function.end_byte] == "<":
        return False
    return names.kind_of_type(callee[0]) is Kind.UNKNOWN


def declaration(names: Names, node: Node) -> Iterator[Mutation]:
    """Another type for a local whose width or sign can matter."""
    source = names.source
    type_node, parts = node.child_by_field_name("type"), node.children_by_field_name("declarator")
    if not (type_node and node.parent and node.parent.type == "compound_statement" and len(parts) == 1):
        return
    if (
        "pointer_declarator" in (shape := {part.type for part in declarators(parts[0])})
        or "reference_declarator" in shape
    ):
        return
    name, value = source.name_of(parts[0]), source.field(parts[0], "value")
    later = source.code[node.end_byte : node.parent.end_byte]
    uses = [
        source.node_at(node.end_byte + use.start(), node.end_byte + use.end())
        for use in re.finditer(rf"\b{name}\b", later)
    ]
    if not name or any(_fixes_type(names, use, "array_declarator" in shape) for use in uses):
        return
    used = rf"\b{name}\b(\s*\[[^;]*?\])*\s*"
    accumulates = re.search(rf"{used}([-+*]=|=[^;=]*\b{name}\b[^;]*[-+*])", later)
    is_counter = re.search(rf"\bfor\s*\([^)]*\b{name}\b", later)
    if is_counter or (value.startswith("{") and re.search("[A-Za-z_]", value)):
        return
    is_wide = re.search(r"\*|<<", re.sub(r"\[.*\]|^\s*\*", "", value)) and not re.search(
        rf"\[[^];]*\b{name}\b", later
    )
    if (accumulates or is_wide) and (narrower := _narrower(names, source.of(type_node))):
        yield Mutation("narrow", span_of(type_node), narrower)
    is_promoted = re.search(r"int(8|16)", names.resolved(source.of(type_node))) and re.search(
        rf"{used}[-+*<>]|[-+*<>]=?\s*{name}\b", later
    )
    is_ordered = re.search(rf"{used}(>>|[<>]=?\s*(-|0\b))", later)
    if (
        ((accumulates and not _is_widest(names, source.of(type_node))) or is_promoted or is_ordered)
        and not value.startswith("{")
        and (other := _other_sign(names, source.of(type_node)))
    ):
        yield Mutation("signedness", span_of(type_node), other)


def _fixes_type(names: Names, use: Node, is_array: bool) -> bool:
    if is_array:
        if parent_type(use) != "subscript_expression":
            return True
        use = use.parent or use
    return parent_type(use) == "pointer_expression" or _is_deduced_argument(names, use)


def _narrower(names: Names, type_name: str) -> str | None:
    type_name = names.resolved(type_name)
    if match := _FIXED_WIDTH.fullmatch(type_name):
        return f"{match[1]}{match[2]}int{int(match[3]) // 2}{match[4] or ''}" if match[3] != "8" else None
    return _NARROWER.get(type_name)


def _other_sign(names: Names, type_name: str) -> str | None:
    type_name = names.resolved(type_name)
    if match := _FIXED_WIDTH.fullmatch(type_name):
        return f"{match[1]}{'' if match[2] else 'u'}int{match[3]}{match[4] or ''}"
    return _OTHER_SIGN.get(type_name)


def accumulator(names: Names, node: Node) -> Iterator[Mutation]:
    """Every acc64 of a function at once, since they must agree with each other."""
    mask, (start, end) = names.source.mask, node.byte_range
    spans = [found.span() for found in re.compile(r"\bacc64\b").finditer(mask, start, end)]
    # A product that is 64 bits wide without being asked has no narrower form.
    is_forced = re.search(r"acc64[^;]*=[\s\w:]*mul\s*\(", mask[start:end])
    if spans and spans[0][0] > node.children[-1].start_byte and not is_forced:
        yield Mutation("narrow", spans[0], "acc32", tuple(spans[1:]))


def tail(names: Names, node: Node) -> Iterator[Mutation]:
    source = names.source
    test = node.child_by_field_name("condition")
    test = bare(test) if test else None
    if test and test.type == "binary_expression" and source.field(test, "operator") == "<":
        bound = test.children[2]
        steps = re.search(r"\+=\s*([^,]+)", source.field(node, "update"))
        stride = steps[1].strip() if steps else "1"
        if (bound.type != "number_literal" or stride != "1") and names.kind(bound) is not Kind.VECTOR:
            by = stride if re.fullmatch(r"[\w:]+", stride) else f"({stride})"
            yield Mutation("drop-tail", span_of(bound), shifted(names, bound, f"- {by}"))

    # A loop that takes up where an earlier one stopped.
    starts_afresh = re.search(r"=\s*\d\w*\s*[;,]", source.field(node, "initializer") + ";")
    function = enclosing(node, "function_definition")
    follows_loop = function and any(
        function.start_byte < loop.end_byte <= node.start_byte for loop in source.nodes(*LOOPS)
    )
    if test and follows_loop and not starts_afresh:
        yield Mutation("drop-tail", span_of(test), "0")


SLIPS: dict[str, Operator] = {
    "qualified_identifier": mode,
    "identifier": raw_mode,
    "binary_expression": shift_amount,
    "assignment_expression": shift_amount,
    "call_expression": call,
    "field_expression": half,
    "cast_expression": cast,
    "declaration": declaration,
    "function_definition": accumulator,
    "for_statement": tail,
    "while_statement": tail,
}
