"""Images: their segments by colour, and the smoothing of labels on them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import numpy.typing as npt

from ._generated import GridKeys, GroupingKeys, ImageInteraction
from ._help import adds_help
from ._hints import Array, Integer, Labels, Picture, Unpack, file_or_array, is_file
from ._model import Model
from ._pillow import as_seen
from ._solver import array_of

Feature = Literal["auto", "grey", "color", "texture"]


def as_picture(image: Picture | None) -> Any:
    """A path as it is; an array as bytes, or as floats in which a whole number's white is 1."""
    if image is None or is_file(image):
        return image
    pixels = np.asarray(as_seen(image))
    if pixels.dtype.type is np.uint16:
        return pixels / 65535
    return pixels / 255 if pixels.dtype.kind in "iu" and pixels.dtype != np.uint8 else pixels


@adds_help(GroupingKeys.__doc__)
def segment(
    image: Picture,
    layers: Integer = 5,
    *,
    features: Feature | Sequence[Feature] = "auto",
    interaction: ImageInteraction | None = None,
    **keys: Unpack[GroupingKeys],
) -> Labels:
    """A label for each pixel. Like pixels share one wherever they are; see also `regions`."""
    model = Model(
        "image", file=as_picture(image), layers=layers, features=features, interaction=interaction
    )
    return array_of(model, "labels", keys)


@adds_help(GridKeys.__doc__)
def smooth(
    probabilities: Picture,
    image: Picture | None = None,
    *,
    input: Literal["costs", "probabilities", "logits", "labels"] | None = None,
    weight: float | None = None,
    state_axis: int | None = None,
    confidence: float | None = None,
    states: Integer | None = None,
    seeds: npt.ArrayLike | None = None,
    spacing: npt.ArrayLike | None = None,
    neighbours: int | None = None,
    task: Literal["mar", "map"] = "mar",
    **keys: Unpack[GridKeys],
) -> Array:
    """Smooths a classifier's output on an image or a volume, but less across its edges.

    It takes probabilities or a mask, unless `input` is "logits" or "costs". `confidence` is the
    chance that a mask's label is right. `seeds` are labels that must hold, and -1 elsewhere.
    It gives marginals, with the states last, or for `task="map"` labels.
    """
    model = Model(
        "grid",
        file=file_or_array(probabilities),
        input=input or ("probabilities" if confidence is None and states is None else "labels"),
        confidence=confidence,
        states=states,
        guide=file_or_array(as_seen(image)),
        seeds=file_or_array(seeds),
        spacing=None if spacing is None else np.ravel(spacing).tolist(),
        state_axis=state_axis,
        smoothness={"weight": weight, "neighbours": neighbours},
    )
    return array_of(model, "labels" if task == "map" else "marginals", keys, task=task)
