"""Decoders of syndromes, for Stim's detector error models and for matrices."""

import os
from typing import Any

import numpy as np
import numpy.typing as npt

from ._library import InputError, to_c, warn
from ._model import Model
from ._solver import Result, Solver

Bits = npt.NDArray[np.uint8]


def _model_of(source: Any, priors: npt.ArrayLike | None, observables: Any) -> Model:
    if isinstance(source, Model):
        return source
    if hasattr(source, "detector_error_model"):
        source = source.detector_error_model(approximate_disjoint_errors=True)
    if hasattr(source, "num_detectors"):
        source = np.frombuffer(str(source).encode(), np.uint8)
    elif not isinstance(source, str | os.PathLike) and not hasattr(source, "tocoo"):
        source = np.atleast_2d(source)
    if hasattr(observables, "toarray"):
        observables = observables.toarray()
    keys = {"priors": priors, "observables": observables}
    return Model("syndrome", file=source, **{k: v for k, v in keys.items() if v is not None})


class SyndromeDecoder:
    """It is built once, and decodes batch after batch. `keys` are those of a config's solver.

    `source` is a stim.DetectorErrorModel or stim.Circuit, the path of a .dem, a `syndrome` Model,
    or a matrix of detectors x faults, dense or sparse. A matrix needs `priors`. Without a matrix of
    `observables` x faults, what it predicts is the faults themselves.
    """

    def __init__(
        self,
        source: Any,
        *,
        priors: npt.ArrayLike | None = None,
        observables: Any = None,
        **keys: Any,
    ) -> None:
        self.solver = Solver(_model_of(source, priors, observables), **keys)

    def decode_detailed(self, shots: npt.ArrayLike) -> Result:
        """The result has `predictions`, and whether each shot was `decoded`.

        It has the `corrections` too, if the decoder was given save=["corrections"].
        """
        bits = np.asarray(shots)
        view = to_c(bits.view(np.uint8) if bits.dtype == bool else bits)
        return self.solver._run_on("decode", view)

    def decode_batch(
        self,
        shots: npt.ArrayLike,
        *,
        bit_packed_shots: bool = False,
        bit_packed_predictions: bool = False,
    ) -> Bits:
        """From shots x detectors to shots x observables. Packed bits come lowest first."""
        if np.ndim(shots) != 2:
            raise InputError(f"a batch is shots x detectors, not {np.shape(shots)}")
        result = self.decode_detailed(np.asarray(shots, np.uint8) if bit_packed_shots else shots)
        if result.undecoded:
            warn("some shots are undecoded; decode_detailed says which")
        bits: Bits = result.predictions
        return np.packbits(bits, axis=1, bitorder="little") if bit_packed_predictions else bits

    def decode(self, shot: npt.ArrayLike) -> Bits:
        """From one shot's detectors to its observables."""
        if np.ndim(shot) != 1:
            raise InputError(f"one shot has one axis, not {np.shape(shot)}; see decode_batch")
        return np.asarray(self.decode_batch(np.asarray(shot)[None])[0])
