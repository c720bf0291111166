"""The lines of a file that differ from a git revision."""

import difflib
import subprocess
from pathlib import Path

from runner.errors import PlanError


def changed_lines(path: Path, text: str, revision: str) -> set[int]:
    """Lines of `text`, from 1. A deletion counts for both its neighbours, and a new file is all changed."""
    commit = _git(path, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    if commit.returncode:
        found = f"git does not know {revision!r} in {path.parent}: {commit.stderr.strip()}"
        raise PlanError("--in-diff", found, "Give a revision of the kernel's repository, and fetch it first.")
    before = _git(path, "cat-file", "blob", f"{commit.stdout.strip()}:./{path.name}").stdout
    matcher = difflib.SequenceMatcher(None, before.split("\n"), text.split("\n"), autojunk=False)
    lines: set[int] = set()
    for change, _, _, start, end in matcher.get_opcodes():
        if change != "equal":
            lines.update(range(start + 1, end + 1) if end > start else (start, start + 1))
    return lines


def _git(path: Path, *words: str) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            ["git", *words],
            cwd=path.parent,
            capture_output=True,
            encoding="utf-8-sig",
            errors="surrogateescape",
        )
    except OSError as error:
        raise PlanError("--in-diff", f"cannot run git: {error.strerror}", "Install git.") from None
