"""The one reader of users' `.npy` files."""

from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray


def read_npy(path: Path) -> NDArray[Any]:
    """Raises ValueError. Mapped, so that a header's claim can be checked before anything is allocated."""
    try:
        values: NDArray[Any] = np.lib.format.open_memmap(path, mode="r")
    except (OSError, TokenError) as error:
        raise ValueError(str(error)) from error
    return values
