"""`runner init DIR`"""

import os
import shlex
from pathlib import Path

import click

from runner.errors import CannotJudge, PlanError

_PACKAGE = Path(__file__).parents[1]
_BUNDLED = ("plans", "kernels", "corpus", "probes")


@click.command("init")
@click.argument("folder", type=click.Path(path_type=Path), metavar="DIR")
@click.option("--bundled", is_flag=True, help="Copy the bundled plans, with all that they need.")
def command(folder: Path, bundled: bool) -> None:
    """Write a starter kernel, reference and plan. Nothing is overwritten."""
    files = _bundled_files() if bundled else _files_in(_PACKAGE / "starter", ".")
    _refuse_clashes(folder, files)
    try:
        for name, source in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with (folder / name).open("xb") as file:
                file.write(source.read_bytes())
    except OSError as error:
        found = f"cannot write it: {error.strerror}"
        raise PlanError(error.filename or folder, found, "Choose another folder.") from None
    click.echo(f"Wrote {len(files):,} files to {folder}. To run {'a plan' if bundled else 'the plan'}:")
    for name in files:
        if name.suffix == ".toml" and name.parent == Path("plans" if bundled else "."):
            click.echo(f"  runner {shlex.quote(str(folder / name))}")


def _files_in(root: Path, inner: str) -> dict[Path, Path]:
    paths = {path.relative_to(root): path for path in sorted((root / inner).rglob("*")) if path.is_file()}
    return {name: path for name, path in paths.items() if "__pycache__" not in name.parts}


def _bundled_files() -> dict[Path, Path]:
    # A wheel has them inside the package, and a checkout beside it.
    for root in (_PACKAGE / "bundled", _PACKAGE.parent):
        if all((root / inner).is_dir() for inner in _BUNDLED):
            return {name: path for inner in _BUNDLED for name, path in _files_in(root, inner).items()}
    raise CannotJudge("this installation has no bundled plans; install it again")


def _refuse_clashes(folder: Path, files: dict[Path, Path]) -> None:
    """Before anything is written, so that a refusal leaves the folder as it was."""
    folders = dict.fromkeys(folder / parent for name in files for parent in name.parents)
    clashes = [path for path in folders if os.path.lexists(path) and not path.is_dir()]
    clashes += [folder / name for name in files if os.path.lexists(folder / name)]
    if clashes:
        more = f", and so do {len(clashes) - 1:,} more" if clashes[1:] else ""
        remedy = "Nothing was written: init never overwrites. Choose another folder."
        raise PlanError(clashes[0], f"it exists already{more}", remedy)
