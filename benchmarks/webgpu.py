"""On each WebGPU adapter: what batching calls saves, and what weaving mutants saves. It takes minutes."""

import ctypes
import json
import os
import subprocess
import sys
import tempfile
import time
import timeit
from contextlib import suppress
from pathlib import Path

import numpy as np

from runner.cache import Cache
from runner.calls import Buffer, Call, Invocation
from runner.devices.base import Argument, Build, Device, Signature, Trial
from runner.devices.webgpu.device import discover
from runner.devices.webgpu.link import link

REPO = Path(__file__).resolve().parents[1]
SHADER = REPO / "tests" / "acceptance" / "shader" / "halve.wgsl"
CALLS, LENGTH, ROUNDS = 200, 256, 20
PR_SET_CHILD_SUBREAPER = 36


def batching(device: Device, folder: Path) -> str:
    buffers = Argument("x", "int32", "in"), Argument("y", "int32", "out")
    scalars = Argument("n", "uint32", None), Argument("shift", "uint32", None)
    signature = Signature("halve", "halve", buffers + scalars)
    build, cache = Build({SHADER: SHADER.read_text()}, (SHADER,), (), {}, (), (), (signature,)), Cache(folder)
    session = device.open(device.build(build, cache), cache)

    inputs = np.random.default_rng(0).integers(-1000, 1000, (CALLS, LENGTH), np.int32)
    invocation = Invocation("halve", (0, 1, np.uint32(LENGTH).tobytes(), np.uint32(1).tobytes()), (4,))
    calls = [
        Call(
            (Buffer("x", "in", x.nbytes, x.tobytes()), Buffer("y", "out", x.nbytes, None)), (invocation,), 10
        )
        for x in inputs
    ]
    if [seen.outputs[0] for seen in session.run(calls, Trial())] != [y.tobytes() for y in (inputs + 1) >> 1]:
        raise SystemExit("the shader gave a wrong result")
    ways = lambda: session.run(calls, Trial()), lambda: [session.run([call], Trial()) for call in calls]
    # In turns, so that a spell of other load falls on both.
    rounds = [[timeit.timeit(way, number=1) for way in ways] for _ in range(ROUNDS)]
    batched, singly = map(min, zip(*rounds, strict=True))
    return (
        f"batched is {singly / batched:.1f} times as fast as a submit and a read-back per call "
        f"({CALLS} calls: {batched * 1e3:.0f} ms against {singly * 1e3:.0f} ms)"
    )


def children_cpu() -> float:
    """A driver process ends after its worker, so it counts only once this process adopts and reaps it."""
    link().close()
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)
    with suppress(ChildProcessError):
        while True:
            os.wait()
    return os.times().children_user + os.times().children_system


def whole_command(device: Device, folder: Path, *flags: str) -> tuple[float, float, dict[str, str]]:
    """Wall and CPU seconds on one worker with every cache cold, Mesa's too, and each mutant's outcome."""
    adapter = device.label.removeprefix(f"{device.name} ")
    command = [sys.executable, "-m", "runner", "plan.toml", "--adapter", adapter, "--out", "out"]
    command += ["--no-cache", "--jobs", "1"]
    env = {**os.environ, "MESA_SHADER_CACHE_DISABLE": "true"}
    started, used = time.perf_counter(), children_cpu()
    subprocess.run([*command, *flags], cwd=folder, env=env, check=True, capture_output=True)
    seconds = time.perf_counter() - started
    results = json.loads((folder / "out" / "report.json").read_bytes())["results"]
    outcomes = {result["name"]: result["outcome"] for result in results if result["kind"] == "mutant"}
    return seconds, children_cpu() - used, outcomes


def mutant_plan() -> str:
    """Every generated mutant of the bundled kernels, against the first graph of each family in the corpus."""
    graphs = sorted((REPO / "corpus" / "graphs").glob("*/*.json"), reverse=True)
    families = {(path.parent, path.name.split("-")[0]): str(path) for path in graphs}
    return f"""
        extends = {json.dumps(str(REPO / "kernels" / "wgsl" / "entries.toml"))}
        devices = ["webgpu"]
        corpus = [{{ name = "sample", files = {json.dumps(list(families.values()))} }}]
        mutation = {{ generate = ["ops32", "ops64", "move", "tensors", "words"], min_score = 0 }}
    """


def weaving(device: Device, folder: Path) -> str:
    (folder / "plan.toml").write_text(mutant_plan())
    woven, woven_cpu, outcomes = whole_command(device, folder)
    isolated, isolated_cpu, alone = whole_command(device, folder, "--isolate")
    if outcomes != alone:
        raise SystemExit("woven and isolated mutants got different verdicts")
    ran = sum(outcome in ("killed", "survived") for outcome in outcomes.values())
    return (
        f"woven is {isolated / woven:.1f} times as fast as --isolate, "
        f"and {isolated_cpu / woven_cpu:.1f} times in CPU time "
        f"({ran} mutants ran, with the same verdicts: {woven:.1f} s against {isolated:.1f} s)"
    )


def main() -> None:
    for device in discover("webgpu"):
        print(device.label)
        if device.missing:
            print(f"  skipped: {device.missing}")
            continue
        with tempfile.TemporaryDirectory() as folder:
            for measure in (batching, weaving):
                print(f"  {measure(device, Path(folder))}", flush=True)


if __name__ == "__main__":
    main()
