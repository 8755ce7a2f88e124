"""Arrays in a model file, each on one line instead of a line for every number."""

from typing import Any

import numpy as np

from classify.page import Floats


def pack(array: Floats) -> dict[str, Any]:
    return {"shape": array.shape, "numbers": " ".join(map(str, array.ravel().tolist()))}


def unpack(saved: dict[str, Any]) -> Floats:
    return np.array(saved["numbers"].split(), float).reshape(saved["shape"])
