"""Has a compiler evaluate constants, by building a tiny entry that hands them back."""

import re
import struct
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from runner.calls import Buffer, Call, Invocation
from runner.devices.base import Argument, Build, Device, Signature, Trial
from runner.errors import BuildError, CannotJudge
from runner.execute.worker import Worker
from runner.mutation.wgsl.linking import has_entry
from runner.wording import shown

_ENTRY = "pinned_constants"
_SECONDS = 10

# A float holds a large integer inexactly, so each constant also comes back as an integer.
_C = """#include "{file}"
#define PINNED_WHOLE(x, real) (real >= 0 && real <= 0x1p64 ? (unsigned long long)x \\
  : real < 0 && real >= -0x1p63 ? (unsigned long long)(long long)x : 0)
#define PINNED(x) {{(double)x, PINNED_WHOLE(x, (double)x)}}
static const struct {{ double pinned_real; unsigned long long pinned_whole; }} pinned_values[] = {{
{items}
}};
#ifdef __cplusplus
extern "C"
#endif
void pinned_constants(void *pinned_out) {{
  __builtin_memcpy(pinned_out, pinned_values, sizeof pinned_values);
}}
"""
_WGSL = """{text}
@group(0) @binding(0) var<storage, read_write> pinned_out: array<u32>;
@compute @workgroup_size(1) fn pinned_constants() {{
{items}
}}
"""
_WGSL_ITEM = """{{
  const pinned = {0};
  var pinned_value = pinned;
  pinned_out[2 * {1}] = bitcast<u32>(f32(pinned_value));
  pinned_out[2 * {1} + 1] = u32(pinned_value);
}}"""


def evaluate(worker: Worker, device: Device, build: Build, file: Path, names: Sequence[str]) -> list[float]:
    """`build` is the kernel's, with `file` among its sources. Raises BuildError for an unknown name."""
    shader = file.suffix == ".wgsl"
    if shader:
        items = "\n".join(_WGSL_ITEM.format(name, index) for index, name in enumerate(names))
        unit, text = file, _WGSL.format(text=build.sources[file], items=items)
        # A shader may name what its libraries declare.
        others = [other for other in build.units if other != file and not has_entry(build.sources[other])]
    else:
        plain_c = file.suffix == ".c" or (file.suffix == ".h" and all(u.suffix == ".c" for u in build.units))
        unit = file.with_name(f"constants of {file.name}{'.c' if plain_c else '.cc'}")
        text = _C.format(file=file.name, items="\n".join(f"PINNED(({name}))," for name in names))
        # A source may call what the others define.
        others = [other for other in build.units if other != file and file in build.units]
    signature = Signature(_ENTRY, _ENTRY, (Argument("pinned_out", "uint32", "out"),))
    build = replace(
        build, sources={**build.sources, unit: text}, units=(unit, *others), signatures=(signature,)
    )
    layout = struct.Struct("<fI" if shader else "<dQ")
    buffer = Buffer("pinned_out", "out", layout.size * len(names), None)
    call = Call((buffer,), (Invocation(_ENTRY, (0,), (1,) if shader else ()),), _SECONDS)
    try:
        artifact = device.build(build, worker.cache)
    except BuildError as error:
        if shader:
            raise
        # The unit is ours, and the user could not open it.
        summary = re.sub(rf".*{re.escape(unit.name)}[:\d]*", lambda _: f"{shown(file)}:", error.summary)
        raise BuildError(summary, error.log) from None
    try:
        [seen] = worker.session(device, artifact).run([call], Trial())
    finally:
        worker.close_session(device, artifact)
    if not seen.outputs or seen.outputs[0] != seen.outputs[1]:
        raise CannotJudge(
            f"the constants of {file.name} could not be read: {', '.join(map(str, seen.faults))}"
        )
    return [_value(real, whole, layout) for real, whole in layout.iter_unpack(seen.outputs[0])]


def _value(real: float, whole: int, layout: struct.Struct) -> float:
    whole -= (real < 0) << 4 * layout.size
    is_integer = layout.unpack(layout.pack(whole, 0))[0] == real
    return whole if is_integer else real
