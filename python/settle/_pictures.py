"""Images, and their segments by colour."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import numpy.typing as npt

from ._model import Model
from ._solver import array_of

File = str | os.PathLike[str]


def as_picture(image: npt.ArrayLike | File | None) -> Any:
    """A path as it is; an array as bytes, or as floats from 0 to 1."""
    if image is None or isinstance(image, str | os.PathLike):
        return image
    pixels = np.asarray(image)
    if pixels.dtype.type is np.uint16:
        return pixels / 65535
    return pixels / 255 if pixels.dtype.kind == "i" else pixels


def segment(
    image: npt.ArrayLike | File,
    layers: int = 5,
    *,
    features: str | list[str] = "auto",
    interaction: Mapping[str, float] | None = None,
    **keys: Any,
) -> npt.NDArray[np.int32]:
    """A label for each pixel. Like pixels share one wherever they are; see also `regions`."""
    model = Model(
        "image", file=as_picture(image), layers=layers, features=features, interaction=interaction
    )
    return array_of(model, "labels", **keys)
