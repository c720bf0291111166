"""How an entry's arguments meet a shader's bindings. It is stored with the artifact."""

from pydantic import BaseModel

from runner.devices.webgpu.messages import Binding


class Scalar(BaseModel):
    argument: int  # its index in the signature
    dtype: str
    offsets: list[int]  # of the whole, or of each word of a 64-bit integer
    size: int  # of what lies at each offset


class Slot(BaseModel):
    """A binding that the entry uses, and what is put there: a buffer or some scalars."""

    binding: Binding
    least: int  # the fewest bytes that can be bound
    buffer: int | None = None  # its index in the signature
    scalars: list[Scalar] = []


class Access(BaseModel):
    """An index that the checked shader compares with its array's length."""

    array: str
    file: str
    line: int


class Interface(BaseModel):
    function: str
    file: str
    line: int
    as_written: str | None  # files in the artifact. A build for mutants has only the checked one
    checked: str
    slots: list[Slot]
    checked_bindings: list[Binding]  # those of the slots, then the checks' settings and status
    override_keys: dict[str, str]  # an override with an @id is set by that number
    workgroup_bytes: int
    accesses: list[Access]


class Interfaces(BaseModel):
    features: tuple[str, ...]
    entries: dict[str, Interface]
