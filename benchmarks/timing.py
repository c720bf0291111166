"""Times whole commands."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

REPO = Path(__file__).resolve().parents[1]
ACCEPTANCE = REPO / "tests" / "acceptance"
BIN = Path(sys.executable).parent
RUNNER = BIN / "runner"


class Timing(NamedTuple):
    seconds: float
    peak_mib: float  # of the command's processes together, with shared pages divided among them


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="runner-benchmark-") as folder:
        yield Path(folder)


def timed(
    words: Sequence[object],
    cwd: Path = REPO,
    cache: Path | None = None,
    codes: Sequence[int] = (0,),
    memory: bool = False,
) -> Timing:
    """Without `cache`, on an empty one. Watching memory costs some time."""
    with scratch() as empty, (empty / "log").open("w+") as log:
        environment = {**os.environ, "RUNNER_CACHE_DIR": str(cache or empty)}
        started, peak = time.perf_counter(), 0.0
        with subprocess.Popen(
            list(map(str, words)), cwd=cwd, env=environment, stdout=log, stderr=log
        ) as process:
            while memory and process.poll() is None:
                peak = max(peak, _mib_under(process.pid))
                time.sleep(0.1)
        seconds = time.perf_counter() - started
        if process.returncode not in codes:
            log.seek(0)
            raise SystemExit(f"{words} exited with {process.returncode}:\n{log.read()[-3000:]}")
    return Timing(seconds, peak)


def _mib_under(pid: int) -> float:
    try:
        lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return 0.0
    own = sum(int(line.split()[1]) for line in lines if line.startswith("Pss:")) / 1024
    return own + sum(_mib_under(int(child)) for child in children)


def median(
    words: Sequence[object],
    cwd: Path = REPO,
    cache: Path | None = None,
    codes: Sequence[int] = (0,),
    runs: int = 5,
) -> float:
    return statistics.median(timed(words, cwd, cache, codes).seconds for _ in range(runs))


def results_of(words: Sequence[object], cwd: Path = REPO, cache: Path | None = None) -> list[dict[str, Any]]:
    """Runs `runner` once more, untimed, to count what it judged."""
    with scratch() as out:
        timed([*words, "--out", out], cwd, cache, codes=(0, 1))
        results: list[dict[str, Any]] = json.loads((out / "report.json").read_bytes())["results"]
    return results


def judged(results: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """The mutants that built and ran."""
    ran = (result for result in results if result["outcome"] in ("killed", "survived", "equivalent"))
    return [result for result in ran if "no case reaches" not in result["message"]]
