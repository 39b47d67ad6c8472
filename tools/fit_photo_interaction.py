#!/usr/bin/env python3
"""Fits the interactions that the problem `photo` ships with, for colour and for grey.

    tools/fit_photo_interaction.py DIRECTORY kernels.cl.d/photo

The directory has training photographs of BSDS500, each NAME.jpg beside NAME.mat, which
holds the regions that several people drew on it. It needs settle, Pillow and SciPy.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import settle
from PIL import Image
from scipy.io import loadmat

CREDIT = (
    "Fitted to training photographs of the Berkeley Segmentation Data Set (BSDS500): P. Arbelaez, "
    "M. Maire, C. Fowlkes and J. Malik, IEEE TPAMI 33(5), 2011."
)


def drawn_regions(photo: Path) -> npt.NDArray[Any]:
    """People x rows x cols."""
    people = loadmat(photo.with_suffix(".mat"))["groundTruth"][0]
    return np.stack([each["Segmentation"][0, 0] for each in people])


def main(directory: str, out: str) -> None:
    photos = sorted(Path(directory).glob("*.jpg"))
    greys = [np.asarray(Image.open(photo).convert("L")) for photo in photos]
    for name, pictures in (("everyday.json", photos), ("everyday_grey.json", greys)):
        fitted = settle.fit_regions(pictures, map(drawn_regions, photos))
        credited = fitted.json.replace("{\n", f'{{\n  "note": {json.dumps(CREDIT)},\n', 1)
        Path(out, name).write_text(credited, "utf-8")
        print(f"{name}: {len(photos)} photographs, adjusted Rand index {fitted.agreement:.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
