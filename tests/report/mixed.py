"""Two plans: `wrong`, whose kernel fails, and `weak`, whose cases let mutants survive."""

import json
from pathlib import Path
from typing import NamedTuple

from tests.helpers import Ran, runner
from tests.tiny import KERNEL, PLAN, REFERENCE, mutant

# Markup for every format at once.
AWKWARD = "<img src=x onerror=alert(1)></script>]]>&|*é,%\x1b[31m\x01\n::error::x ##[error]y"

WRONG_KERNEL = KERNEL.replace("x[i] * 2;", "x[i] * 2 + (i == 20);\n  if (n == 5) y[n] = 0;")

WRONG = f"""{PLAN.replace("k.cc", "wrong.cc").replace("[3, 32]", "[3, 32, 33, 34]")}
[[corpus]]
name = "overrun"
entry = "twice"
reference = "ref.py:twice"
sweep = {{ n = [5] }}

[[probe]]
name = {json.dumps(AWKWARD)}
entry = "twice"
reference = "ref.py:twice"
sweep = {{ n = [21] }}
patterns = ["zero"]

[[probe]]
name = "known"
entry = "twice"
reference = "ref.py:twice"
sweep = {{ n = [22] }}
expected_failure = "lane 20 is off by one"

[mutation]
generate = ["k"]
"""

WEAK = f"""unproven = ["nothing about speed"]
{PLAN.replace('"host"', '"host", "aie2-model"')}
devices = ["host"]
inputs.x = {{ values = [0, 2] }}
{mutant("thrice", "* 2", "* 3")}
{mutant("squared", "x[i] * 2", "x[i] * x[i]")}
[mutation]
generate = ["k"]
min_score = 10
every_case = "declared"
"""


class Mixed(NamedTuple):
    ran: Ran
    folder: Path

    def read(self, name):
        return (self.folder / name).read_text()


def run_mixed(project):
    weak_kernel = KERNEL.replace("x[i] * 2;", "x[i] * 2;\n  if (n > 1000) y[0] = 7;")
    files = {"k.cc": weak_kernel, "wrong.cc": WRONG_KERNEL, "ref.py": REFERENCE}
    project.write({**files, "wrong.toml": WRONG, "weak.toml": WEAK, "lines.txt": "earlier\n"})
    github = {
        "GITHUB_ACTIONS": "true",
        "GITHUB_STEP_SUMMARY": "step.md",
        "GITHUB_WORKSPACE": project.path.parent,
    }
    words = ["wrong.toml", "weak.toml", "--summary-file", "lines.txt"]
    return Mixed(runner(*words, cwd=project.path, out="out", env=github), project.path)
