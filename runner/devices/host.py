"""The `host` device: plain C and C++, on this CPU."""

from collections.abc import Sequence

from runner.devices.base import Device
from runner.devices.native.device import NativeDevice


class Host(NativeDevice):
    def target_flags(self, plain_c: bool) -> list[str]:
        return []


def discover(name: str, adapters: Sequence[str]) -> list[Device]:
    return [Host.found(name, "plain C and C++ on this CPU")]
