"""Python hands files to the library in memory."""

import copy
import gzip
import shutil
import tempfile

import numpy as np
import pytest
import settle
from conftest import CONFIGS

DATA = CONFIGS / "data"


@pytest.fixture(autouse=True)
def no_temporary_files(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))


@pytest.mark.parametrize(
    "kind, files, keys",
    [
        ("model", {"file": "clinic.bif", "cases": "clinic.csv"}, {}),
        ("model", {"file": "sprinkler.uai", "evidence": "sprinkler.evid"}, {}),
        ("grid", {"file": "logits.npy"}, {"input": "logits"}),
        ("grid", {"file": "stereo_truth.png"}, {"input": "labels"}),
        ("stereo", {"left": "stereo_left.png", "right": "stereo_right.png"}, {"disparities": 2}),
        ("ldpc", {"file": "array_328_123.alist"}, {}),
        ("matrix", {"file": "friends.gml"}, {}),
        ("contour", {"file": "camera_small.png"}, {}),
    ],
)
def test_a_copy_needs_none_of_its_files(tmp_path, kind, files, keys):
    folder = tmp_path / "inputs"
    folder.mkdir()
    paths = {key: shutil.copy(DATA / name, folder) for key, name in files.items()}
    model = settle.Model(kind, **paths, **keys)
    solves = kind == "model"
    expected = settle.Solver(model, "exact", task="pr").solve() if solves else None
    shutil.rmtree(folder)
    twin = copy.copy(copy.copy(model))
    assert len(twin) == len(model)
    if solves:
        name = "case_log10_z" if "cases" in files else "log10_z"
        found = settle.Solver(twin, "exact", task="pr").solve()
        assert np.array_equal(found.values[name], expected.values[name])


@pytest.mark.parametrize("name", ["m.json", "m.uai.gz"])
def test_a_copy_of_a_model_in_other_forms(tmp_path, name):
    original, path = settle.load(DATA / "sprinkler.uai"), tmp_path / name
    if name.endswith(".gz"):
        path.write_bytes(gzip.compress((DATA / "sprinkler.uai").read_bytes()))
    else:
        original.save(path)
    model = settle.load(path)
    path.unlink()
    assert copy.copy(model).logs == pytest.approx(original.logs)


@pytest.mark.parametrize("suffix", [".npy", ".01", ".b8"])
def test_a_copy_keeps_its_shots(tmp_path, suffix):
    path, shots = tmp_path / f"shots{suffix}", np.array([[1, 0], [1, 1], [0, 0]], np.uint8)
    if suffix == ".npy":
        np.save(path, shots)
    else:
        path.write_bytes(b"10\n11\n00\n" if suffix == ".01" else bytes([1, 3, 0]))
    checks = np.array([[1, 1, 0], [0, 1, 1]])
    model = settle.Model("syndrome", file=checks, priors=0.1, detections=path, appended=False)
    path.unlink()
    found = settle.Solver(copy.copy(model)).solve().predictions
    assert found.tolist() == [[1, 0, 0], [0, 1, 0], [0, 0, 0]]


def test_an_error_names_what_was_given():
    with pytest.raises(settle.InputError, match=r"^interaction\.json: it is not a learned"):
        settle.group_features(np.eye(3), settle.Interaction("{}", 0))
