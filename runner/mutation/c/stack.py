"""Counts the bytes of live local arrays."""

import re
from collections.abc import Iterator

from runner.mutation.splicing import Change, insertion, splice

# A name and a bracket after a type, a `*` or a comma. The parse decides which are declarations.
_ARRAY = re.compile(r"[\w>*,](?:\s+|(?<=[>*,]))(\w+)\s*(?:chess_storage\(.*?\)\s*)?\[|\barray\s*(<)")
_LABEL = re.compile(r"[;{}:]\s*(?!default\b)\w+\s*:(?!:)")
_NOT_ON_THE_STACK = {"static", "extern", "constexpr", "thread_local"}


def with_stack_checks(text: str, plain_c: bool) -> str:
    return splice(text, _reservations(text, plain_c)) if _ARRAY.search(text) else text


def _reservations(text: str, plain_c: bool) -> Iterator[Change]:
    from runner.mutation.c.source import Source, declarators, enclosing, parent_type

    source = Source(text, plain_c)
    found = (
        enclosing(source.node_at(at.end() - 1, at.end()), "declaration")
        for at in _ARRAY.finditer(source.code)
    )
    for declaration in dict.fromkeys(filter(None, found)):
        block = declaration.parent
        if not block or block.type != "compound_statement" or parent_type(block) == "switch_statement":
            continue
        start, end = declaration.byte_range
        if declaration.has_error or source.specifiers(declaration) & _NOT_ON_THE_STACK:
            continue
        # A jump may pass an array, but not the counter after it.
        if (
            "goto" in source.code and _LABEL.search(source.code, end - 1, block.end_byte)
        ) or source.branches_at(start) != source.branches_at(end):
            continue
        is_std_array = re.match(r"(std::)?array\s*<", source.field(declaration, "type"))
        for declarator in declaration.children_by_field_name("declarator"):
            chain = [part.type for part in declarators(declarator) if part.type != "init_declarator"]
            if chain[-2:] == ["array_declarator", "identifier"] or (is_std_array and chain == ["identifier"]):
                yield insertion(end, f" RUNNER_STACK({source.name_of(declarator)});")
