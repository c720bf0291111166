"""`runner devices`"""

import click


@click.command("devices")
def command() -> None:
    """Show what is here, and for what is not, why and how to get it."""
    from tabulate import tabulate

    from runner.devices import registry

    rows = []
    for device in (device for name in registry.MODULES for device in registry.discover(name)):
        details = "\n".join(f"{name}: {value}" for name, value in device.details.items())
        rows.append((device.label, "missing" if device.missing else "ready", device.missing or details))
    click.echo(tabulate(rows, ("device", "state", "about"), disable_numparse=True))
