"""Errors that reach the user as a message and an exit code, never as a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError
    from pydantic_core import ErrorDetails


class PlanError(Exception):
    """Bad input or usage: the place, what was found there, and the remedy."""

    def __init__(self, place: object, found: str, remedy: str) -> None:
        super().__init__(str(place), found, remedy)
        self.place, self.found, self.remedy = str(place), found, remedy

    def __str__(self) -> str:
        return f"{self.place}: {self.found}\n  {self.remedy}"


class CannotJudge(Exception):
    """Something other than the kernel went wrong. It is never a pass and never a kill."""


class BuildError(CannotJudge):
    """The compiler rejected the source. A compiler that is missing or dies is a plain CannotJudge."""

    def __init__(self, summary: str, log: str = "") -> None:
        super().__init__(summary, log)
        self.summary, self.log = summary, log

    def __str__(self) -> str:
        return self.summary


def suggest(found: str, known: Iterable[str]) -> str:
    """The remedy for a name that is not among the known ones."""
    names = sorted(known)
    if close := get_close_matches(found, names, n=1):
        return f"Did you mean {close[0]!r}?"
    return f"Choose from: {', '.join(names)}." if names else "None is declared."


def best_clue(error: "ValidationError") -> "ErrorDetails":
    """A misspelt key is also reported as a missing one, and the unknown key says more."""
    return min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
