"""A small correct project, which each test spoils in one way."""

KERNEL = """\
#include <stdint.h>
extern "C" void twice(const int16_t *x, int32_t *y, int32_t n) {
  for (int32_t i = 0; i < n; i++) y[i] = x[i] * 2;
}
"""

REFERENCE = """\
import numpy as np

def twice(x):
    return x.astype(np.int64) * 2
"""

PLAN = """\
devices = ["host"]

[kernel]
modules = { k = "k.cc" }

[entry.twice]
args = [
  { name = "x", dtype = "int16", role = "in", shape = ["n"] },
  { name = "y", dtype = "int32", role = "out", shape = ["n"] },
  { name = "n", dtype = "int32" },
]

[[corpus]]
name = "lengths"
entry = "twice"
reference = "ref.py:twice"
sweep = { n = [3, 32] }
"""

BODY = "for (int32_t i = 0; i < n; i++) y[i] = x[i] * 2;"


def tiny(project, more="", body=None, head="", device="host"):
    """`more` continues the corpus set, `body` replaces the kernel's, and `head` goes above the kernel."""
    kernel = head + "\n" * bool(head) + KERNEL.replace(BODY, body or BODY)
    project.write({"k.cc": kernel, "ref.py": REFERENCE, "plan.toml": PLAN.replace('"host"', f'"{device}"')})
    return project.append("plan.toml", more)


def mutant(name, text, replacement, more=""):
    keys = f"name = {name!r}\nmodule = 'k'\ntext = {text!r}\nreplacement = {replacement!r}"
    return f"\n[[mutant]]\n{keys}\n{more}\n"


def verdicts(ran):
    return [(r["device"], r["name"], r["outcome"], r["ok"], r["faults"]) for r in ran.report["results"]]
