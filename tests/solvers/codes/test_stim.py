"""Beside Stim, sinter and PyMatching, where they are installed."""

from collections import defaultdict

import numpy as np
import pytest
import settle

stim, sinter, pymatching = map(pytest.importorskip, ["stim", "sinter", "pymatching"])


def circuit(code, distance, rounds, noise):
    kinds = (
        "after_clifford_depolarization",
        "after_reset_flip_probability",
        "before_measure_flip_probability",
    )
    return stim.Circuit.generated(
        code, distance=distance, rounds=rounds, **dict.fromkeys(kinds, noise)
    )


def faults_of(model):
    chances = defaultdict(float)
    for step in model.flattened():
        if step.type == "error":
            names = [str(target) for target in step.targets_copy() if not target.is_separator()]
            targets = frozenset(name for name in names if names.count(name) % 2)
            chances[targets] += step.args_copy()[0] * (1 - 2 * chances[targets])
    return chances


@pytest.mark.parametrize(
    "code", ["surface_code:rotated_memory_x", "repetition_code:memory", "color_code:memory_xyz"]
)
def test_a_model_with_loops_reads_as_stim_flattens_it(cli, code):
    model = circuit(code, 3, 40, 0.002).detector_error_model(
        decompose_errors=True, ignore_decomposition_failures=True
    )
    assert "repeat" in str(model) and "shift_detectors" in str(model)
    problem = {"kind": "syndrome", "file": cli.write("m.dem", str(model)), "shots": 1}
    cli.run({"problem": problem, "save": ["model"]})
    ours = stim.DetectorErrorModel.from_file(cli.directory / "out/run/model.dem")
    assert (ours.num_detectors, ours.num_observables) == (
        model.num_detectors,
        model.num_observables,
    )
    assert ours.num_errors == len(faults_of(model))
    assert faults_of(ours) == pytest.approx(faults_of(model), rel=1e-12)


@pytest.mark.parametrize("noise", [0.002, 0.008])
def test_a_surface_code_beside_matching(noise):
    source = circuit("surface_code:rotated_memory_z", 3, 3, noise)
    shots, flips = source.compile_detector_sampler(seed=1).sample(
        200_000, separate_observables=True
    )
    matching = pymatching.Matching(source.detector_error_model(decompose_errors=True))
    ours = (settle.SyndromeDecoder(source).decode_batch(shots) != flips).sum()
    assert ours <= 1.3 * (matching.decode_batch(shots) != flips).sum()


def test_our_shots_are_as_hard_as_stims(cli):
    model = circuit("surface_code:rotated_memory_z", 3, 3, 0.01).detector_error_model()
    shots, flips, _ = model.compile_sampler(seed=1).sample(100_000)
    theirs = (settle.SyndromeDecoder(model).decode_batch(shots) != flips).sum()
    problem = {"kind": "syndrome", "file": cli.write("m.dem", str(model)), "shots": 100_000}
    assert abs(cli.run({"problem": problem})[0]["logical_errors"] - theirs) < 4 * np.sqrt(
        2 * theirs
    )


def test_sinter_collects_with_two_workers():
    import settle.sinter

    found = sinter.collect(
        num_workers=2,
        tasks=[sinter.Task(circuit=circuit("surface_code:rotated_memory_z", 3, 3, 0.01))],
        decoders=["settle", "pymatching"],
        custom_decoders=settle.sinter.decoders(),
        max_shots=20_000,
    )
    rates = {each.decoder: each.errors / each.shots for each in found}
    assert all(each.shots == 20_000 for each in found)
    assert 0.5 < rates["settle"] / rates["pymatching"] < 1.3
