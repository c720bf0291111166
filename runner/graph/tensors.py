"""Integer tensors in JSON: a list of values, nested or flat, or `{"file": "name.npy"}`."""

from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from runner.npy import read_npy

Array = NDArray[Any]

# A small file can name one large array any number of times.
MAX_STATED_ELEMENTS = 1 << 26


class TensorReader:
    """Decodes the tensors of one JSON file, and remembers the other files that they name."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.files: list[Path] = []
        self._elements = 0

    def read(self, encoded: object, dtype: str, shape: tuple[int, ...]) -> Array:
        """A read-only array. Raises ValueError for values that would have to be wrapped or cut."""
        self._elements += prod(shape)
        if self._elements > MAX_STATED_ELEMENTS:
            raise ValueError(
                f"the file states {self._elements:,} values; the limit is {MAX_STATED_ELEMENTS:,}"
            )
        if isinstance(encoded, np.ndarray):
            values = encoded
        elif isinstance(encoded, list):
            values = _from_list(encoded)
        elif isinstance(encoded, dict) and set(encoded) == {"file"} and isinstance(encoded["file"], str):
            values = self._from_file(encoded["file"])
        else:
            raise ValueError('expected a list of integers or {"file": "name.npy"}')

        if values.dtype.kind not in "iuO":
            raise ValueError(f"found {values.dtype} values where integers belong")
        if values.shape != shape and values.shape != (prod(shape),):
            raise ValueError(f"found values of shape {list(values.shape)} for a tensor of {list(shape)}")
        limits = np.iinfo(dtype)
        for extreme in int(values.min()), int(values.max()):
            if not limits.min <= extreme <= limits.max:
                raise ValueError(f"{extreme} does not fit {dtype}")
        tensor = np.array(values, dtype=dtype, order="C").reshape(shape)
        tensor.flags.writeable = False
        return tensor

    def _from_file(self, name: str) -> Array:
        path = self.folder / name
        try:
            values = read_npy(path)
        except ValueError as error:
            raise ValueError(f"cannot read {name} as a .npy file: {error}") from error
        if path not in self.files:
            self.files.append(path)
        return values


def _from_list(encoded: list[object]) -> Array:
    values = np.array(encoded, dtype=object)
    for value in values.ravel().tolist():
        if type(value) is not int:
            raise ValueError(f"found {value!r:.40} where an integer belongs; rows must be of equal length")
    return values


def encode(tensor: Array, folder: Path, file: str | None = None) -> object:
    """The JSON form of a tensor: its values, or a reference to `file`, which is written under `folder`."""
    if file is None:
        return tensor.tolist()
    path = folder / file
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as stream:
        np.save(stream, tensor.astype(tensor.dtype.newbyteorder("<")), allow_pickle=False)
    return {"file": file}
