"""Which module serves which device. Each is imported on first use."""

from collections.abc import Sequence
from importlib import import_module

from runner.devices.base import Device

MODULES = {
    "host": "runner.devices.host",
    "aie2-model": "runner.devices.aie_model.device",
    "aie2p-model": "runner.devices.aie_model.device",
    "npu": "runner.devices.npu.device",
    "webgpu": "runner.devices.webgpu.device",
}


def discover(name: str, adapters: Sequence[str] = ()) -> list[Device]:
    """At least one device. One that cannot run here says why in `missing`.

    `adapters` keeps, of a device that has several, those whose description holds one of these texts.
    Call it in a worker: a driver that is loaded here does not survive a fork.
    """
    devices: list[Device] = import_module(MODULES[name]).discover(name, adapters)
    return devices
