"""What the copies must do, on plain matrices. The plan states the layout; nothing here is the kernel's."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def _matrix(tiles: Array) -> Array:
    """A view of [tile row, row, tile column, column] with a row for each position."""
    return tiles.reshape(-1, tiles.shape[2] * tiles.shape[3])


def gather(table: Array, ids: Array, tiles: Array, position: int, zero_fill: int) -> dict[str, object]:
    positions = position + np.arange(len(ids))
    if zero_fill:
        tiles[positions // 32] = 0
    _matrix(tiles)[positions] = table[ids]
    return {"tiles": tiles, "return": 0}


def append(fresh: Array, tiles: Array, position: int, count: int, source_row: int) -> dict[str, object]:
    _matrix(tiles)[position : position + count] = _matrix(fresh)[source_row : source_row + count]
    return {"tiles": tiles, "return": 0}


def decode(fresh: Array, tiles: Array, start: int, step: int) -> dict[str, object]:
    """Eight appends in a row, the nth of `step` rows from source row n."""
    for turn in range(8):
        append(fresh, tiles, start + turn * step, step, turn)
    return {"tiles": tiles, "return": 0}


def runs(first: int, count: int) -> dict[str, object]:
    """Found by storing a tile whose values are their own row numbers, and looking where they land."""
    rows = np.repeat(np.arange(32), 32).reshape(32, 32)
    faces = [face.ravel() for band in np.vsplit(rows, 2) for face in np.hsplit(band, 2)]
    found = []
    for number, face in enumerate(faces):
        if (places := np.flatnonzero((first <= face) & (face < first + count))).size:
            found.append([256 * number + places[0], places.size])
    return {"runs": found, "return": len(found)}


def row_of_position(position: int) -> dict[str, object]:
    """The storage, as it lies in memory, of three tiles of zeros after a row of sevens is put in."""
    tiles = np.zeros((3, 2, 2, 16, 16), np.uint16)
    face_row, row = divmod(position % 32, 16)
    tiles[position // 32, face_row, :, row] = 7
    return {"tiles": tiles, "return": 0}


def some_ids(rng: np.random.Generator, count: int, vocabulary: int, order: str) -> Array:
    if order == "permuted":
        return rng.permutation(vocabulary)[:count]
    return rng.choice([0, vocabulary // 2, vocabulary - 1], count)
