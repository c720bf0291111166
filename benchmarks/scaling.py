"""How time grows at ten times the cases, mutants, plans and tensor size; and with a second job."""

from collections.abc import Callable
from pathlib import Path

from benchmarks.projects import write_project
from benchmarks.timing import RUNNER, median, scratch, timed

# Each is sized so that start-up is a small part of the smaller run.
GROWTH: dict[str, Callable[[Path, int], list[Path]]] = {
    "cases": lambda folder, times: [write_project(folder, cases=10_000 * times)],
    "mutants": lambda folder, times: [write_project(folder, functions=10 * times, mutate=True)],
    "plans": lambda folder, times: [write_project(folder / f"p{k}", first=k) for k in range(20 * times)],
    "tensor size": lambda folder, times: [write_project(folder, elements=2_000_000 * times)],
}


def main() -> None:
    for name, make in GROWTH.items():
        with scratch() as folder:
            small, large = (median([RUNNER, *make(folder / str(n), n)], runs=3) for n in (1, 10))
        print(f"ten times the {name}: {small:.1f} s to {large:.1f} s, {large / small:.1f} times")
    with scratch() as folder:
        plan = write_project(folder / "many", cases=100_000)
        peak = timed([RUNNER, plan, "--out", folder / "out"], memory=True).peak_mib
        print(f"100,000 cases with reports: {peak:.0f} MiB at the peak, all processes together")
    long_plan = [RUNNER, "plans/npu-full.toml", "--jobs"]
    one, two = (median([*long_plan, jobs], runs=3) for jobs in (1, 2))
    print(f"npu-full: {one:.1f} s with one job and {two:.1f} s with two, {one / two:.2f} times as fast")
