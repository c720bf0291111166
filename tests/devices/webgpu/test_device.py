import subprocess
import sys
from collections import defaultdict
from types import SimpleNamespace

import pytest

from runner.devices.webgpu import self_check
from runner.devices.webgpu.device import discover
from runner.devices.webgpu.link import link
from tests.webgpu import adapter, on_adapter


def test_the_label_names_adapter_back_end_and_driver():
    device = adapter()
    assert device.label.startswith(f"webgpu {device.details['adapter'].split('(')[0].strip()}")
    assert all(device.details[key].split("(")[0].strip() in device.label for key in ("back end", "driver"))
    assert "(" not in device.label
    assert device.label.endswith(", software") == (device.details["software"] == "yes")


def test_adapters_are_chosen_by_their_description():
    assert adapter().label in [
        device.label for device in discover("webgpu", [adapter().adapter.name.upper()])
    ]
    [none] = discover("webgpu", ["no such adapter"])
    assert str(adapter().adapter) in none.missing


def test_an_adapter_with_wrong_arithmetic_is_refused(tmp_path, monkeypatch):
    label = adapter().label
    wrong = tmp_path / "wrong.wgsl"
    wrong.write_text(self_check.SHADER.read_text().replace("a % b", "abs(a % b)"))
    monkeypatch.setattr(self_check, "SHADER", wrong)
    link().close()
    [device] = discover("webgpu", [label.removeprefix("webgpu ")])
    assert "failed the self-check: -7 % 2 gave 1, not -1" in device.missing


def test_importing_the_device_loads_no_driver():
    code = "import sys, runner.devices.webgpu.device; sys.exit('wgpu' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_acceptance_shader_passes_and_its_mutants_die(project):
    ran = project.copy("shader").run(*on_adapter(), "--require", "webgpu")
    assert ran.code == 0, ran
    assert {result["device"] for result in ran.results()} == {adapter().label}
    assert [(r["outcome"], r["woven"]) for r in ran.results(kind="mutant")] == [("killed", True)] * 2


@pytest.mark.skipif(sys.platform != "linux", reason="it hides drivers as Linux lets it")
def test_without_an_adapter_it_is_skipped_with_how_to_get_one(project):
    nowhere = str(project.path / "none.json")
    hidden = dict.fromkeys(("VK_DRIVER_FILES", "VK_ICD_FILENAMES", "__EGL_VENDOR_LIBRARY_FILENAMES"), nowhere)
    ran = project.copy("shader").run(env=hidden)
    assert ran.code == 3, ran
    assert "mesa-vulkan-drivers" in ran.one(kind="device", outcome="skipped")["message"]


def test_an_adapter_without_a_needed_feature_is_skipped(project):
    project.copy("shader").edit("plan.toml", "[kernel]", '[kernel]\nfeatures = ["shader-f8"]')
    ran = project.run(*on_adapter())
    assert ran.code == 3, ran
    assert "lacks shader-f8" in ran.one(kind="device", outcome="skipped")["message"]


def test_placed_bindings_uniform_layout_overrides_and_packed_data(project):
    if missing := adapter().lacks(["shader-f16"]):
        pytest.skip(missing)
    project.write(
        {
            "gain.wgsl": """
                enable f16;
                struct Params { n: u32, offsets: vec2<i32>, @align(32) big: vec2<u32>, scale: f16 }
                override GROUP: u32;
                @id(7) override GAIN: i32 = 0;
                @group(1) @binding(4) var<storage> x: array<u32>;
                @group(1) @binding(5) var<storage, read_write> y: array<u32>;
                @group(0) @binding(1) var<uniform> p: Params;

                @compute @workgroup_size(GROUP)
                fn gain(@builtin(global_invocation_id) id: vec3u) {
                  if 2u * id.x >= p.n { return; }
                  let pair = x[id.x / 2u] >> (16u * (id.x % 2u));
                  let bias = p.offsets.x - p.offsets.y + i32(p.big.y) + i32(p.scale);
                  let v = unpack4xI8(pair).xy * GAIN + bias;
                  y[id.x] = (u32(v.x) & 0xFFFFu) | (u32(v.y) << 16u);
                }
            """,
            "reference.py": """
                def gain(x, k, up, down, big, scale):
                    return x.astype(int) * k + up - down + (big >> 32) + int(scale)
            """,
            "plan.toml": """
                devices = ["webgpu"]
                [kernel]
                modules = { gain = "gain.wgsl" }
                features = ["shader-f16"]
                [entry.gain]
                dispatch = ["(n + 2 * group - 1) // (2 * group)"]
                overrides = { GROUP = "group", GAIN = "k" }
                repeats = 2
                args = [
                  { name = "x", dtype = "int8", role = "in", shape = ["n"], group = 1, binding = 4 },
                  { name = "y", dtype = "int16", role = "out", shape = ["n"] },
                  { name = "n", dtype = "uint32", binding = 1 },
                  { name = "up", dtype = "int8" },
                  { name = "down", dtype = "int32" },
                  { name = "big", dtype = "uint64" },
                  { name = "scale", dtype = "float16" },
                ]
                [[corpus]]
                name = "odd lengths"
                entry = "gain"
                reference = "reference.py:gain"
                table = [{ group = 4, k = 3 }, { group = 32, k = -5 }]
                sweep = { n = [1, 7, 130], up = [-9], down = [100], big = [30064771073], scale = [12.0] }
            """,
        }
    )
    ran = project.run(*on_adapter())
    assert ran.code == 0, ran
    assert len(ran.results(outcome="passed")) == 30


def test_the_loop_cap_kills_a_mutant_only_far_above_the_original(project):
    if not adapter().loop_cap:
        pytest.skip("this adapter has no cap")
    spin = "var k = 0u; while k < params.n { k += 1u; }\n  let v = x[id.x] + i32(k - params.n);"
    project.copy("shader").edit("halve.wgsl", "let v = x[id.x];", spin)
    project.append(
        "plan.toml",
        """
        [[mutant]]
        name = "stuck"
        module = "halve"
        text = "k += 1u"
        replacement = "k += 0u"
        """,
    )
    project.edit("plan.toml", "n = [1, 63, 64, 65, 5000], shift = [1, 7, 31] }", "n = [3], shift = [1] }")
    assert project.run(*on_adapter()).one(name="stuck")["faults"] == ["timeout"]
    project.edit("halve.wgsl", "k < params.n {", "k < 4000u * params.n {")
    stuck = (
        project.edit("halve.wgsl", "k - params.n", "k - 4000u * params.n")
        .run(*on_adapter())
        .one(name="stuck")
    )
    assert stuck["outcome"] == "error"
    assert "cannot be told from a longer loop" in stuck["message"]


def test_an_entry_without_a_dispatch_is_a_bad_plan(project):
    ran = project.copy("shader").edit("plan.toml", "dispatch =", "# dispatch =").command("check", "plan.toml")
    assert ran.code == 2, ran
    assert "has no `dispatch`" in ran.output


def test_adapters_whose_short_names_agree_keep_labels_of_their_own(monkeypatch):
    from runner.devices.webgpu import driver

    def handle(name, features):
        info = {
            "device": name,
            "backend_type": "Vulkan",
            "description": "Mesa 24.1 (git)",
            "adapter_type": "GPU",
        }
        return SimpleNamespace(info=info, limits=defaultdict(int), features=features)

    handles = [
        handle("Intel(R) Arc (DG2)", []),
        handle("Intel(R) Arc (DG2)", ["f16"]),
        handle("Intel Arc", []),
    ]
    monkeypatch.setattr(driver.wgpu.gpu, "enumerate_adapters_sync", lambda: handles)
    labels = [str(found) for found in driver._adapters.__wrapped__()]
    assert labels == [f"Intel Arc{twin}, Vulkan, Mesa 24.1" for twin in ("", " #2", " #3")]
