"""Decoders of syndromes, for Stim's detector error models and for matrices."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import numpy.typing as npt

from ._generated import SyndromeKeys
from ._help import adds_help
from ._hints import Unpack, is_file
from ._library import InputError, to_c, warn
from ._model import Model
from ._results import Result
from ._solver import Solver

Bits = npt.NDArray[np.uint8]


def _model_of(source: Any, priors: Any, observables: Any) -> Model:
    if isinstance(source, Model):
        return source
    if hasattr(source, "detector_error_model"):
        source = source.detector_error_model(approximate_disjoint_errors=True)
    if hasattr(source, "num_detectors"):
        source = np.frombuffer(str(source).encode(), np.uint8)
    elif not is_file(source) and not hasattr(source, "tocoo"):
        source = np.atleast_2d(source)
    if hasattr(observables, "toarray"):
        observables = observables.toarray()
    return Model(
        "syndrome",
        file=source,
        priors=np.asarray(priors) if np.ndim(priors) else priors,
        observables=np.atleast_2d(observables) if np.ndim(observables) else observables,
    )


@adds_help(SyndromeKeys.__doc__)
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
        **keys: Unpack[SyndromeKeys],
    ) -> None:
        self.solver = Solver(_model_of(source, priors, observables), **keys)

    def decode_detailed(self, shots: npt.ArrayLike) -> Result:
        """The result has `predictions`, and whether each shot was `decoded`.

        With save=["corrections", "model"] it has the faults of each shot too, and the text of a
        .dem that lists them. After `max_seconds` it has only the shots that were reached.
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
        shots = np.asarray(shots)
        if shots.ndim != 2:
            raise InputError(f"a batch is shots x detectors, not {shots.shape}")
        count, width = shots.shape
        result = self.decode_detailed(shots)
        expected = math.ceil(result.detectors / (8 if bit_packed_shots else 1))
        if width != expected:
            raise InputError(f"with {bit_packed_shots=} a shot has {expected} items, not {width}")
        if result.shots < count:
            raise InputError(f"max_seconds ended the batch at shot {result.shots} of {count}")
        if result.undecoded:
            warn("some shots are undecoded; decode_detailed says which")
        bits: Bits = result.predictions
        return np.packbits(bits, axis=1, bitorder="little") if bit_packed_predictions else bits

    def decode(self, shot: npt.ArrayLike) -> Bits:
        """From one shot's detectors to its observables."""
        if np.ndim(shot) != 1:
            raise InputError(f"one shot has one axis, not {np.shape(shot)}; see decode_batch")
        return np.asarray(self.decode_batch(np.asarray(shot)[None])[0])
