"""How every part's messages give a path and a noun."""

from pathlib import Path


def shown(path: Path | str) -> str:
    """A path as the user would type it from the working directory."""
    path, here = Path(path), Path.cwd()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)


def plural(number: int, noun: str) -> str:
    return noun if number == 1 else f"{noun}s"
