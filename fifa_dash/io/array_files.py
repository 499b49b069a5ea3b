"""Accept arrays in any of three forms: one array, a mapping of them, or a NumPy file."""

import os
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from fifa_dash._utils import limits
from fifa_dash._utils.errors import InputError, missing_file

Arrays: TypeAlias = ArrayLike | Mapping[str, ArrayLike] | os.PathLike[str]
ENDINGS = (".npy", ".npz")


def named_arrays(given: Any, name: str) -> dict[str, Any]:
    """Return the arrays by name. An array that has no name of its own is called `name`."""
    if isinstance(given, str | os.PathLike):
        given = _read(Path(given).expanduser())
    if not isinstance(given, Mapping):
        return {name: given}
    return {name if key == "arr_0" else str(key): each for key, each in given.items()}


def _read(file: Path) -> Any:
    if not file.is_file():
        raise missing_file(file)
    try:
        limits.ARRAYS.check(file.stat().st_size, file.name)
        with file.open("rb") as stream:
            content = np.load(stream, allow_pickle=False)
            if not isinstance(content, np.lib.npyio.NpzFile) or content.zip is None:
                return content
            limits.check_unpacked(content.zip, limits.ARRAYS, file.name)
            return dict(content)
    except InputError:
        raise
    except (ValueError, OSError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{file.name} holds no arrays of numbers. Write it with numpy.save or numpy.savez."
        ) from error
