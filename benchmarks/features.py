"""Every feature through each interface, on a small project and a large one."""

import sys
from pathlib import Path

from tabulate import tabulate

from benchmarks.projects import write_project
from benchmarks.timing import REPO, RUNNER, scratch, timed


def measure(plan: Path) -> dict[str, float]:
    here, cache = plan.parent, plan.parent / "cache"
    cold: dict[str, list[object]] = {
        "check": [RUNNER, "check", plan],
        "--dry-run": [RUNNER, plan, "--dry-run"],
        "matrix": [RUNNER, "matrix", plan],
        "run": [RUNNER, plan],
        "run --out": [RUNNER, plan, "--out", "out"],
        "run --every-case": [RUNNER, plan, "--every-case"],
        "run, one case": [RUNNER, plan, "-k", "mix0[n=32,gain=130,random]"],
        "run, shard 1 of 2": [RUNNER, plan, "--shard", "1/2", "--out", "one"],
        "run, shard 2 of 2": [RUNNER, plan, "--shard", "2/2", "--out", "two"],
        "merge": [RUNNER, "merge", "one", "two", "--out", "merged"],
        "run through the API": [sys.executable, "-c", "import runner; assert runner.run('plan.toml').ok"],
        "run through pytest": [sys.executable, "-m", "pytest", "-q", "plan.toml"],
        "capture": [RUNNER, "capture", plan, "--device", "host", "--out", "captured.json"],
        "strengthen": [RUNNER, "strengthen", plan, "--tries", "200"],
    }
    seconds = {name: timed(words, here).seconds for name, words in cold.items()}
    timed([RUNNER, plan], here, cache)
    return {**seconds, "run again, unchanged": timed([RUNNER, plan], here, cache).seconds}


def main() -> None:
    with scratch() as folder:
        small = measure(write_project(folder / "small", mutate=True))
        large = measure(write_project(folder / "large", cases=500, functions=20, mutate=True))
        rows = [(name, seconds, large[name]) for name, seconds in small.items()]
        print(
            tabulate(rows, ("seconds", "20 cases, 1 function", "10,000 cases, 20 functions"), floatfmt=".2f")
        )
        plain: list[list[object]] = [["devices"], ["schema"], ["init", folder / "new", "--bundled"]]
        plans: list[list[object]] = [[path.relative_to(REPO)] for path in sorted(REPO.glob("plans/*.toml"))]
        for words in (*plain, *plans):
            # gpu-full exits 3 where there is no adapter.
            timing = timed([RUNNER, *words], codes=(0, 3), memory=True)
            print(f"runner {words[0]}: {timing.seconds:.1f} s, {timing.peak_mib:.0f} MiB")
