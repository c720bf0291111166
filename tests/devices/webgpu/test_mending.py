from dataclasses import replace

import pytest

from runner.devices.webgpu.device import discover
from runner.devices.webgpu.link import Link
from runner.devices.webgpu.mending import mended
from runner.errors import CannotJudge
from tests.devices.webgpu import shaders
from tests.devices.webgpu.shaders import observe, shader, values
from tests.webgpu import adapter

REMAINDERS = shader(
    """let a = x[0]; let b = x[1];
    var v = vec2(a, a % 4); v %= b; var w = v; w[b % 2] %= b - 1;
    if i == 0u {
      y[0] = a % b; y[1] = (-9 % vec2(b, 1)).x; y[2] = v.y; y[3] = w.y; y[4] = a % x[2]; y[5] = x[3] % x[4];
    }"""
)


def test_a_vulkan_adapter_that_passes_only_when_mended_runs_and_says_so(monkeypatch):
    def open_if_mended(self, found):
        if not found.mended:
            raise CannotJudge("-7 % 2 gave 1")
        return real(self, found)

    real, working = Link.open, adapter()
    monkeypatch.setattr(Link, "open", open_if_mended)
    for device in discover("webgpu"):
        if device.adapter.backend != "Vulkan":
            assert "-7 % 2 gave 1" in device.missing
        elif device.label == working.label:
            assert not device.missing
            assert "-7 % 2 gave 1" in device.details["mended"]


def test_mending_gives_the_remainders_of_wgsl_also_where_the_adapters_own_are_wrong(monkeypatch):
    refused = [device for device in discover("webgpu") if " % " in (device.missing or "")]
    device = refused[0] if refused else adapter()
    monkeypatch.setattr(
        shaders, "adapter", lambda: replace(device, adapter=device.adapter._replace(mended=True))
    )
    assert values(observe(REMAINDERS, x=(-11, 5, 0, -(2**31), -1, 0))) == [-1, -4, -3, -3, 0, 0]


@pytest.mark.parametrize(
    ("statement", "wanted"),
    [
        ("y[i] = x[i] << n;", "y[i] = x[i] << ((n) % 32u);"),
        ("y[i] >>= n + 1u;", "y[i] >>= ((n + 1u) % 32u);"),
        ("y[i % n] = (x[i] >> 3u) + -7 % 2;", "y[i % n] = (x[i] >> 3u) + -7 % 2;"),
    ],
)
def test_only_shifts_by_a_run_time_amount_are_reduced(statement, wanted):
    assert mended(shader(statement)) == shader(wanted)
