"""The keys that describe generated text."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from runner.plan.fields import Identifier, NewFile, Parameter, Python, Rows, Table, Words, refuse


class Generates(Table):
    generator: Python | None = None
    """`file.py:function` that returns the text. It gets, by keyword, the values that it names."""
    command: Words | None = None
    """In place of `generator`: a program that prints the text. `{NAME}` in a word stands for a value."""

    @model_validator(mode="after")
    def _has_one_generator(self) -> Self:
        if bool(self.generator) == bool(self.command):
            found = "found both `generator` and `command`" if self.command else "nothing generates the text"
            raise refuse(found, "Give one of `generator` and `command`.")
        return self


class GeneratedModule(Generates):
    """A module that is the output of a Python function or a command."""

    file: NewFile
    """The name that it is compiled or included under. No such file is read or written."""
    args: dict[Identifier, Parameter] = {}
    """Values for the function or the command."""
    table: Rows | None = None
    """Rows of parameters, which the function gets as `rows`."""
    timeout: Annotated[float, Field(gt=0, le=86400)] = 60.0
    """Seconds that generating it may take."""

    @model_validator(mode="after")
    def _takes_its_table(self) -> Self:
        if self.table and self.command:
            raise refuse("found both `table` and `command`", "Only a Python `generator` takes rows.")
        return self
