"""A code's encoder and decoder, for batch after batch."""

from __future__ import annotations

from functools import cached_property
from typing import Any, Literal

import numpy as np
import numpy.typing as npt

from ._generated import CodeKeys
from ._help import adds_help
from ._hints import Unpack
from ._library import InputError, to_c
from ._model import Model
from ._results import Result
from ._solver import Solver


@adds_help(CodeKeys.__doc__)
class Decoder(Solver):
    """A solver of an `ldpc`, `nr_ldpc` or `polar` model, which needs no frames of its own."""

    def __init__(
        self, model: Model, kind: Literal["bp", "auto"] | None = None, **keys: Unpack[CodeKeys]
    ) -> None:
        self._start(model, kind, keys)

    @cached_property
    def information(self) -> npt.NDArray[np.int32]:
        """Where the k information bits lie among a result's `labels`."""
        return np.asarray(self._run_on("encode", to_c(np.zeros((0, 0)))).information)

    def encode(self, bits: npt.ArrayLike) -> npt.NDArray[Any]:
        """From frames x k information bits to the frames x n that are sent; or of one frame."""
        words = np.asarray(self._run_on("encode", to_c(bits)).codewords)
        return words.reshape(-1) if np.ndim(bits) == 1 else words

    def decode(self, llr: npt.ArrayLike) -> Result:
        """From frames x n LLRs, each ln p(0) / p(1); or from one frame's.

        Min-sum takes soft bits of any scale alike. Sum-product rescales a frame that it fails on.
        The result has the bits as `labels`, their `llr`, and whether each frame was `decoded`.
        """
        soft = np.asarray(llr)
        if soft.dtype.kind in "ub":
            raise InputError(
                f"soft bits need a sign, which {soft.dtype} lacks; for bits b, give 1 - 2.0 * b"
            )
        result = self._run_on("decode", to_c(soft))
        if np.ndim(llr) == 1:
            result.values.update(
                {name: result.values[name][0] for name in ("labels", "llr", "decoded")}
            )
        return result
