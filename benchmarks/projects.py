"""A family of users' projects whose size can be turned up, one dimension at a time."""

from pathlib import Path

FUNCTION = """
extern "C" void mix{k}(const int16_t *x, int16_t *y, int32_t n, int32_t gain) {{
  for (int32_t i = 0; i < n; i++) {{
    int32_t v = (x[i] * gain + {k}) >> 7;
    y[i] = v > 32767 ? 32767 : v < -32768 ? -32768 : v;
  }}
}}
"""
REFERENCE = """
def mix{k}(x, gain):
    return np.clip((x.astype(np.int64) * gain + {k}) >> 7, -32768, 32767)
"""
TABLES = """
[entry.mix{k}]
args = [
  {{ name = "x", dtype = "int16", role = "in", shape = ["n"] }},
  {{ name = "y", dtype = "int16", role = "out", shape = ["n"] }},
  {{ name = "n", dtype = "int32" }},
  {{ name = "gain", dtype = "int32" }},
]

[[corpus]]
name = "mix{k}"
entry = "mix{k}"
reference = "reference.py:mix{k}"
sweep = {{ n = {lengths}, gain = {gains} }}
patterns = ["random"]
"""


def sweep_of(cases: int, elements: int) -> tuple[list[int], list[int]]:
    return [elements + extra for extra in range(10)], list(range(130, 130 + cases // 10))


def write_project(
    folder: Path,
    cases: int = 20,
    elements: int = 32,
    functions: int = 1,
    mutate: bool = False,
    first: int = 0,
) -> Path:
    """`cases` are for each function. Projects with different `first` share no code."""
    folder.mkdir(parents=True)
    lengths, gains = sweep_of(cases, elements)

    def each(template: str) -> str:
        return "".join(
            template.format(k=k, lengths=lengths, gains=gains) for k in range(first, first + functions)
        )

    (folder / "kernel.cc").write_text("#include <stdint.h>\n" + each(FUNCTION))
    (folder / "reference.py").write_text("import numpy as np\n" + each(REFERENCE))
    head = 'devices = ["host"]\n[kernel]\nmodules = { kernel = "kernel.cc" }\n'
    mutation = '[mutation]\ngenerate = ["kernel"]\nmin_score = 50\n' if mutate else ""
    (folder / "plan.toml").write_text(head + each(TABLES) + mutation)
    return folder / "plan.toml"
