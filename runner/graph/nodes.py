"""The operators as a vector file states them. A node's name is also its output tensor's."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from runner.graph.interval import Interval

Dtype = Literal["int8", "uint8", "int16", "int32", "int64"]
Rounding = Literal["floor", "half_up", "half_even", "half_away"]
Policy = Literal["clamp", "check"]
Shape = tuple[int, ...]

DTYPE_RANGES: dict[Dtype, Interval] = {
    "int8": Interval.signed(8),
    "uint8": Interval(0, 255),
    "int16": Interval.signed(16),
    "int32": Interval.signed(32),
    "int64": Interval.signed(64),
}
MAX_ELEMENTS = 1 << 24

Name = Annotated[str, Field(min_length=1, max_length=100)]
Integer = Annotated[int, Field(strict=True, ge=-(1 << 63), lt=1 << 63)]
Natural = Annotated[int, Field(strict=True, ge=0, lt=1 << 63)]
Shift = Annotated[int, Field(strict=True, ge=0, le=63)]
Size = Annotated[int, Field(strict=True, ge=1, le=MAX_ELEMENTS)]
Offset = Annotated[int, Field(strict=True, ge=0, le=MAX_ELEMENTS)]


class Model(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", arbitrary_types_allowed=True, defer_build=True)


class Ranged(Model):
    """A tensor's dtype, and the part of it that its values may take."""

    dtype: Dtype
    range: tuple[Integer, Integer] | None = None

    @property
    def limits(self) -> Interval:
        return Interval(*self.range) if self.range else DTYPE_RANGES[self.dtype]

    @model_validator(mode="after")
    def _range_fits_dtype(self) -> Self:
        if self.limits.low > self.limits.high or not DTYPE_RANGES[self.dtype].covers(self.limits):
            raise ValueError(f"the range {self.limits} is empty or does not fit {self.dtype}")
        return self


class BaseNode(Ranged):
    moves: ClassVar[bool] = False
    """Whether the operator only moves values."""
    takes_constant: ClassVar[bool] = False
    """Whether the second input must be a constant."""

    name: Name
    policy: Policy = "check"


class Post(Model):
    """round(sum * multiplier[o] + offset[o], shift)"""

    multiplier: tuple[Integer, ...]
    offset: tuple[Integer, ...]
    shift: Shift
    rounding: Rounding


class Convolution(BaseNode):
    takes_constant = True

    inputs: tuple[Name, Name]
    bias: tuple[Integer, ...] | None = None
    stride: tuple[Size, Size] = (1, 1)
    dilation: tuple[Size, Size] = (1, 1)
    padding: tuple[Offset, Offset, Offset, Offset] = (0, 0, 0, 0)
    """Top, left, bottom, right."""
    groups: Size = 1
    post: Post | None = None


class Conv(Convolution):
    """Inputs: x, and weights of [outputs, channels / groups, height, width]."""

    op: Literal["conv"]


class ConvTranspose(Convolution):
    """Inputs: x, and weights of [channels, outputs / groups, height, width]."""

    op: Literal["conv_transpose"]
    output_padding: tuple[Offset, Offset] = (0, 0)


class Rescale(BaseNode):
    op: Literal["rescale"]
    inputs: tuple[Name]
    multiplier: Integer
    shift: Shift
    rounding: Rounding


class ChScale(BaseNode):
    op: Literal["chscale"]
    inputs: tuple[Name]
    multiplier: tuple[Integer, ...]
    shift: tuple[Shift, ...]
    offset: tuple[Integer, ...]
    rounding: Rounding


class Mul(BaseNode):
    op: Literal["mul"]
    inputs: tuple[Name, Name]
    shift: Shift
    rounding: Rounding


class Binary(BaseNode):
    op: Literal["add", "sub", "min", "max"]
    inputs: tuple[Name, Name]


class Unary(BaseNode):
    op: Literal["neg", "abs", "relu"]
    inputs: tuple[Name]


class Clamp(BaseNode):
    op: Literal["clamp"]
    inputs: tuple[Name]
    low: Integer
    high: Integer


class Leaky(BaseNode):
    op: Literal["leaky"]
    inputs: tuple[Name]
    shift: Shift


class Lut16(BaseNode):
    """Inputs: x, and the table."""

    takes_constant = True

    op: Literal["lut16"]
    inputs: tuple[Name, Name]


class Igdn(BaseNode):
    """Inputs: x, and gamma of [channels, channels]."""

    takes_constant = True

    op: Literal["igdn"]
    inputs: tuple[Name, Name]
    beta: tuple[Natural, ...]
    gamma_shift: Shift
    shift: Shift
    rounding: Rounding


class Movement(BaseNode):
    moves = True


class PixelShuffle(Movement):
    op: Literal["pixel_shuffle"]
    inputs: tuple[Name]
    factor: Size


class SubposMerge(Movement):
    op: Literal["subpos_merge"]
    inputs: tuple[Name, Name, Name, Name]


class Slice(Movement):
    op: Literal["slice"]
    inputs: tuple[Name]
    start: tuple[Offset, Offset, Offset]
    stop: tuple[Size, Size, Size]


class Concat(Movement):
    op: Literal["concat"]
    inputs: Annotated[tuple[Name, ...], Field(min_length=1)]
    axis: Annotated[int, Field(strict=True, ge=0, le=2)] = 0


class Pad(Movement):
    """Zeros before and after each of the three axes."""

    op: Literal["pad"]
    inputs: tuple[Name]
    before: tuple[Offset, Offset, Offset]
    after: tuple[Offset, Offset, Offset]


class Store(Movement):
    """Writes the state of this name for the next step. The graph derives these; no file states one."""

    op: Literal["store"] = "store"
    inputs: tuple[Name]


Arithmetic = Conv | ConvTranspose | Rescale | ChScale | Mul | Binary | Unary | Clamp | Leaky | Lut16 | Igdn
StatedNode = Arithmetic | PixelShuffle | SubposMerge | Slice | Concat | Pad
Node = StatedNode | Store
