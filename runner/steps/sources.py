"""Reads a kernel's modules, and every local file that they include."""

import os
from collections.abc import Container, Iterator
from pathlib import Path
from typing import NamedTuple

from runner.errors import PlanError
from runner.mutation.includes import includes
from runner.plan.load import LoadedPlan
from runner.wording import shown

COMPILED = (".c", ".cc", ".cpp", ".cxx", ".wgsl")
_HEADERS = (".h", ".hh", ".hpp", ".hxx")
MAX_SOURCE_BYTES = 64 << 20


class Sources(NamedTuple):
    texts: dict[Path, str]
    units: tuple[Path, ...]  # the modules to compile, which no other includes
    generator_files: frozenset[Path]  # those that only generate


def read_sources(loaded: LoadedPlan) -> Sources:
    kernel = loaded.plan.kernel
    generated: dict[Path, str] = {}
    if kernel.generated:
        from runner.steps.generated import generated_sources

        generated = generated_sources(loaded)
    # A macro can hold the name that an #include uses.
    computed = [
        v[1:-1] for values in kernel.defines.values() for v in values if isinstance(v, str) and v[:1] == '"'
    ]
    sources: dict[Path, str] = {}
    included: set[Path] = set()
    waiting = list(reversed(kernel.modules.values()))
    while waiting:
        if (path := waiting.pop()) in sources:
            continue
        sources[path] = generated.get(path) or read_source(path)
        names = [*includes(sources[path]), *((name, True) for name in computed)]
        for found in _locate(names, path.parent, kernel.include, generated):
            real = found.resolve()
            if real != found:
                # A link. Its stand-in leads to the one copy that edits are made in.
                sources[found] = f'#include "{os.path.relpath(real, found.parent)}"\n'
            waiting.append(real)
            included |= {real} - {path}
    units = tuple(
        path for path in kernel.modules.values() if path.suffix in COMPILED and path not in included
    )
    _check_units(loaded, units)
    generates = generated or any(probe.kind == "text" for probe in loaded.plan.probe)
    unread = {path for path in kernel.modules.values() if path.suffix not in (*COMPILED, *_HEADERS)}
    return Sources(sources, units, frozenset(unread - included - generated.keys() if generates else ()))


def _check_units(loaded: LoadedPlan, units: tuple[Path, ...]) -> None:
    if not units:
        remedy = f"List a source ({', '.join(COMPILED)}); other files are only edited."
        raise loaded.error(("kernel", "modules"), "no module is compiled", remedy)
    for device in loaded.plan.devices:
        takes_wgsl = device == "webgpu"
        if not any((unit.suffix == ".wgsl") == takes_wgsl for unit in units):
            language = ".wgsl" if takes_wgsl else "C and C++"
            found = f"{device} runs {language} files, and the plan has no such module"
            raise loaded.error(("devices",), found, "List another device.")


def _locate(
    names: list[tuple[str, bool]], beside: Path, folders: list[Path], generated: Container[Path]
) -> Iterator[Path]:
    for name, quoted in names:
        candidates = (folder / name for folder in ([beside, *folders] if quoted else folders))
        if found := next((c for c in candidates if c.is_file() or c.resolve() in generated), None):
            yield Path(os.path.normpath(found))


def read_source(path: Path) -> str:
    try:
        if (size := path.stat().st_size) > MAX_SOURCE_BYTES:
            found = f"it has {size:,} bytes; the limit is {MAX_SOURCE_BYTES:,}"
            raise PlanError(shown(path), found, "Split it.")
        # Bytes that are not UTF-8, as in an old comment, pass through to the compiler unchanged.
        text = path.read_text(encoding="utf-8-sig", errors="surrogateescape")
    except OSError as error:
        raise PlanError(shown(path), f"cannot read it: {error.strerror}", "Check its permissions.") from None
    if "\0" in text:
        raise PlanError(shown(path), "it holds NUL bytes, as UTF-16 does", "Save it as UTF-8.")
    return text
