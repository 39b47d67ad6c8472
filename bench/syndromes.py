"""The syndrome decoder beside relay-bp, ldpc and PyMatching: on the same shots, in CPU time."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import settle
from measure import Row, public

Decode = Callable[[Any], Any]
PEER_SECONDS = 35
SHOTS = {
    "surface5_z": 400_000, "surface5": 100_000, "bb72_z": 40_000, "bb72": 8000,
    "bb144_z": 20_000, "bb144": 2000,
}  # fmt: skip


@dataclass
class Trial:
    name: str
    model: Any
    shots: Any
    flips: Any

    def run(self, decode: Decode, batch: int, seconds: float = np.inf) -> tuple[Any, float]:
        """Which shots were wrong, of those that it had time for, and the shots in a second."""
        wrong: list[Any] = []
        decode(self.shots[:1])
        began = time.process_time()
        while len(wrong) < len(self.shots) and time.process_time() - began < seconds:
            part = slice(len(wrong), len(wrong) + batch)
            wrong.extend((decode(self.shots[part]) != self.flips[part]).any(axis=1))
        return np.array(wrong), len(wrong) / (time.process_time() - began)

    def ours(self, **keys: Any) -> tuple[Any, float]:
        return self.run(settle.SyndromeDecoder(self.model, **keys).decode_batch, len(self.shots))

    def row(self, peer: str, ours: tuple[Any, float], theirs: tuple[Any, float]) -> Row:
        count = len(theirs[0])
        return {
            "name": f"{self.name} / {peer}",
            "shots_s": ours[1], "times_faster": ours[1] / theirs[1],
            "shots": len(ours[0]), "errors": ours[0].sum(),
            "peer_shots": count, "peer_errors": theirs[0].sum(),
            "ours_there": ours[0][:count].sum(),
        }  # fmt: skip


def trials(prefix: str) -> Iterator[Trial]:
    """A name with _z has one kind of detector, and the others have all."""
    import stim

    for name in filter(lambda each: each.startswith(prefix), SHOTS):
        if name.endswith("_z"):
            model = stim.DetectorErrorModel.from_file(public(f"quantum/{name}.dem"))
        else:
            circuit = stim.Circuit.from_file(public(f"quantum/{name}.stim"))
            model = circuit.detector_error_model(decompose_errors=name == "surface5")
        shots, flips, _ = model.compile_sampler(seed=7).sample(SHOTS[name])
        yield Trial(name, model, shots.view(np.uint8), flips)


def matrices_of(trial: Trial) -> Any:
    from ldpc.ckt_noise.dem_matrices import detector_error_model_to_check_matrices

    return detector_error_model_to_check_matrices(trial.model, allow_undecomposed_hyperedges=True)


def relay_bp(matrices: Any, solutions: int) -> Decode:
    """With its authors' settings for bicycle codes."""
    from relay_bp import RelayDecoderF32

    decoder = RelayDecoderF32(
        matrices.check_matrix, error_priors=matrices.priors, gamma0=0.1, pre_iter=80, num_sets=60,
        set_max_iter=60, gamma_dist_interval=(-0.24, 0.66), stop_nconv=solutions,
    )  # fmt: skip
    return lambda shots: decoder.decode_batch(shots) @ matrices.observables_matrix.T % 2


def bp_osd(matrices: Any) -> Decode:
    from ldpc.bposd_decoder import BpOsdDecoder

    decoder = BpOsdDecoder(
        matrices.check_matrix, error_channel=list(matrices.priors), max_iter=30,
        bp_method="minimum_sum", ms_scaling_factor=0.9, schedule="serial", osd_method="osd_0",
    )  # fmt: skip
    return lambda shots: np.array([*map(decoder.decode, shots)]) @ matrices.observables_matrix.T % 2


def bicycle_codes(_scratch: Path) -> Iterator[Row]:
    for trial in trials("bb"):
        matrices, ours, first = matrices_of(trial), trial.ours(), trial.ours(relay={"solutions": 1})
        for peer, own, decode in (
            ("relay-bp", ours, relay_bp(matrices, 5)),
            ("relay-bp, first solutions", first, relay_bp(matrices, 1)),
            ("ldpc", ours, bp_osd(matrices)),
        ):
            yield trial.row(peer, own, trial.run(decode, 8, PEER_SECONDS))


def surface_code(_scratch: Path) -> Iterator[Row]:
    from pymatching import Matching

    for trial in trials("surface"):
        matching = Matching(trial.model).decode_batch
        yield trial.row("PyMatching", trial.ours(), trial.run(matching, len(trial.shots)))
