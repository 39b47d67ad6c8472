"""Interactions that are learned from labelled examples: of photographs, and of tables."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

from ._generated import GroupingKeys, InteractionKeys
from ._help import adds_help
from ._hints import DataFrame, File, Integer, Labels, Picture, Unpack, file_or_array, is_file
from ._library import InputError
from ._model import Model
from ._names import as_list
from ._pictures import as_picture
from ._recipe import InMemory, in_memory
from ._solver import ProgressHandler, answer_of, array_of

Features = npt.ArrayLike | DataFrame | File


@dataclass(frozen=True)
class Interaction:
    """`agreement` is the adjusted Rand index with which it groups its own examples."""

    json: str = field(repr=False)
    agreement: float

    def save(self, path: File) -> None:
        """The file serves as `interaction`, here and in a config."""
        Path(path).write_text(self.json, "utf-8")


def _interaction_file(interaction: Interaction | File | None) -> Any:
    if not isinstance(interaction, Interaction):
        return interaction
    return in_memory("interaction.json", interaction.json.encode())


def _fit(model: Model, progress: ProgressHandler | None, keys: Mapping[str, Any]) -> Interaction:
    result = answer_of(model, "interaction", keys, progress, kind="learn")
    return Interaction(result.interaction, result.values.get("agreement", np.nan))


@adds_help(GroupingKeys.__doc__)
def regions(
    image: Picture,
    coarseness: float = 1.0,
    *,
    scribbles: Picture | None = None,
    interaction: Interaction | File | None = None,
    layers: Integer | None = None,
    **keys: Unpack[GroupingKeys],
) -> Labels:
    """Cuts a photograph into connected regions, and gives each pixel the number of its own.

    A higher `coarseness` gives fewer. Pixels with one label in `scribbles` share a region, and
    those with different labels do not; -1 is no label.
    """
    model = Model(
        "photo",
        file=as_picture(image),
        coarseness=coarseness,
        scribbles=file_or_array(scribbles),
        interaction=_interaction_file(interaction),
        layers=layers,
    )
    return array_of(model, "labels", keys)


def _as_file(given: Any, name: str, contents: dict[str, bytes]) -> str:
    """A file's path; or `name`, under which an array is added to the contents."""
    if is_file(given):
        return str(Path(given).absolute())
    np.save(saved := io.BytesIO(), given)
    contents[name] = saved.getvalue()
    return name


@adds_help(InteractionKeys.__doc__)
def fit_regions(
    photos: Iterable[Picture],
    labels: Iterable[Picture],
    *,
    progress: ProgressHandler | None = None,
    **keys: Unpack[InteractionKeys],
) -> Interaction:
    """Fits an interaction for `regions`.

    The labels of a photograph are rows x cols, with -1 where they are not known, or a stack of
    such from several people.
    """
    photos, labels = list(photos), list(labels)
    if len(photos) != len(labels):
        raise InputError(f"there are {len(photos)} photographs, and labels for {len(labels)}")
    contents: dict[str, bytes] = {}
    table = io.StringIO()
    csv.writer(table).writerows(
        (
            _as_file(as_picture(photo), f"photo{index}.npy", contents),
            _as_file(truth, f"labels{index}.npy", contents),
        )
        for index, (photo, truth) in enumerate(zip(photos, labels, strict=True))
    )
    examples: Any = InMemory("examples", {"examples": table.getvalue().encode(), **contents})
    return _fit(Model("photo", examples=examples), progress, keys)


def _table(features: Any) -> Any:
    """A DataFrame goes as text, to keep the names of its columns."""
    if not hasattr(features, "to_csv") or not all(
        isinstance(name, str) for name in features.columns
    ):
        return file_or_array(features)
    numeric = features.astype(dict.fromkeys(features.select_dtypes(bool), int))
    return in_memory("DataFrame", numeric.to_csv(index=False).encode("utf-8-sig"))


def _numbered(labels: npt.ArrayLike | None) -> npt.NDArray[Any] | None:
    """Words become numbers, and None becomes -1."""
    if labels is None or np.asarray(labels).dtype.kind in "biuf":
        return None if labels is None else np.asarray(labels)
    if np.ndim(labels) != 1:
        raise InputError(f"expected a label for each row, not the shape {np.shape(labels)}")
    number: dict[Any, int] = {None: -1}
    return np.array([number.setdefault(each, len(number)) for each in np.asarray(labels).tolist()])


@adds_help(InteractionKeys.__doc__)
def fit_features(
    features: Features,
    groups: npt.ArrayLike | None = None,
    scenes: npt.ArrayLike | None = None,
    *,
    ignore: Iterable[str] = (),
    encoding: str | None = None,
    progress: ProgressHandler | None = None,
    **keys: Unpack[InteractionKeys],
) -> Interaction:
    """Fits an interaction for `group_features`, to an array, a DataFrame or a table's file.

    Each row has its group, or -1 if it is in none. Rows of different `scenes` are never compared.
    A table may have these as its columns `group` and `scene`.
    """
    model = Model(
        "features",
        file=_table(features),
        groups=_numbered(groups),
        scenes=_numbered(scenes),
        ignore=as_list(ignore) or None,
        encoding=encoding,
    )
    return _fit(model, progress, keys)


@adds_help(GroupingKeys.__doc__)
def group_features(
    features: Features,
    interaction: Interaction | File,
    coarseness: float = 1.0,
    *,
    scenes: npt.ArrayLike | None = None,
    layers: Integer | None = None,
    encoding: str | None = None,
    **keys: Unpack[GroupingKeys],
) -> Labels:
    """A group for each row. A higher `coarseness` gives fewer groups."""
    model = Model(
        "features",
        file=_table(features),
        interaction=_interaction_file(interaction),
        scenes=_numbered(scenes),
        coarseness=coarseness,
        layers=layers,
        encoding=encoding,
    )
    return array_of(model, "labels", keys)
