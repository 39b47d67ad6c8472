"""Regions of photographs, beside Felzenszwalb and Huttenlocher's, on BSDS500's validation set."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import settle
from measure import Row, public, timed, versus

Labels = npt.NDArray[Any]
MEASURES = "covering", "rand", "vi"


def entropy(shares: npt.NDArray[np.float64]) -> float:
    return float(-(shares[shares > 0] * np.log2(shares[shares > 0])).sum())


def scores(ours: Labels, truth: Labels) -> tuple[float, float, float]:
    """The covering of the true regions, the Rand index, and the variation of information."""
    width = int(ours.max()) + 1
    cells = truth.ravel().astype(int) * width + ours.ravel()
    both = (
        np.bincount(cells, minlength=(int(truth.max()) + 1) * width).reshape(-1, width) / ours.size
    )
    true, found = both.sum(1), both.sum(0)
    overlap = both / np.maximum(true[:, None] + found - both, 1e-300)
    rand = 1 - (true**2).sum() - (found**2).sum() + 2 * (both**2).sum()
    return true @ overlap.max(1), rand, 2 * entropy(both) - entropy(true) - entropy(found)


def judged(cut: Callable[[Any], Labels], photos: list[Path], mode: str) -> tuple[list[float], Row]:
    """The seconds for each photograph; and the mean scores, over people and then photographs."""
    from PIL import Image
    from scipy.io import loadmat

    seconds, found, pieces = [], [], []
    for path in photos:
        pixels = np.asarray(Image.open(path).convert(mode))
        labels = cut(pixels)
        seconds += timed(partial(cut, pixels), 1)
        people = loadmat(path.with_suffix(".mat"))["groundTruth"][0]
        found.append(np.mean([scores(labels, each["Segmentation"][0, 0]) for each in people], 0))
        pieces.append(labels.max() + 1)
    return seconds, dict(zip(MEASURES, np.mean(found, 0), strict=True), regions=np.mean(pieces))


def photographs(_scratch: Path) -> Iterator[Row]:
    """From pixels in memory to labels. The peer has each of the settings that do best here."""
    from skimage.segmentation import felzenszwalb

    photos = sorted(public("bsds/val").glob("*.jpg"))
    for mode in ("RGB", "L"):
        ours, quality = judged(settle.regions, photos, mode)
        for scale, least in ((600, 1000), (400, 1500), (800, 1000), (250, 1500)):
            cut = partial(felzenszwalb, scale=scale, sigma=0.8, min_size=least)
            theirs, peer = judged(cut, photos, mode)
            peer = {f"peer_{name}": value for name, value in peer.items()}
            yield versus(f"{mode} / Felzenszwalb {scale}, {least}", ours, theirs, **quality, **peer)
