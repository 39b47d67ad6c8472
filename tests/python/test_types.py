"""Results and signatures, as a prompt and an editor see them. mypy checks typed_calls.py."""

import inspect
import json
import pickle
import subprocess
import sys
import typing

import numpy as np
import pytest
import settle
from conftest import CONFIGS, ROOT

SPRINKLER = CONFIGS / "data/sprinkler.uai"


def test_the_generated_types_are_up_to_date(cli):
    tables = cli("keys", "--format", "json").stdout
    writer = [sys.executable, ROOT / "tools/write_python_types.py"]
    fresh = subprocess.check_output(writer, input=tables, text=True)
    assert fresh == (ROOT / "python/settle/_generated.py").read_text(), "run tools/write-reference"


def public_functions():
    for name in settle.__all__:
        public = getattr(settle, name)
        members = inspect.getmembers(public, inspect.isfunction) if inspect.isclass(public) else ()
        yield from (each for name, each in members if name == "__init__" or name[0] != "_")
        yield from [public] if inspect.isfunction(public) else ()


def test_no_public_function_takes_any_keyword_or_returns_anything():
    for function in public_functions():
        signature = inspect.signature(function)
        rest = [p.annotation for p in signature.parameters.values() if p.kind is p.VAR_KEYWORD]
        assert not {typing.Any, "Any"} & {*rest, signature.return_annotation}, function


@pytest.mark.parametrize(
    "public, words",
    [
        (settle.Solver, "damping"),
        (settle.Model, "disparities"),
        (settle.marginals, "max_gigabytes"),
        (settle.group, "sclm.tau"),
        (settle.fit, "decay"),
        (settle.SyndromeDecoder, "relay.legs"),
        (settle.Result, "seconds.solve"),
    ],
)
def test_help_lists_the_keys(public, words):
    assert f"{words}: " in inspect.getdoc(public)


def test_a_result_at_a_prompt():
    result = settle.Solver(settle.load(SPRINKLER), "exact").solve()
    assert type(result.slices) is int and list(range(result.iterations)) == []
    assert result.seconds.solve == result.values["seconds.solve"] > 0
    assert {"status", "log10_z", "marginals", "seconds"} <= set(dir(result))
    assert "predictions" not in dir(result) and all(hasattr(result, each) for each in dir(result))
    assert "status='converged'" in repr(result) and "marginals=<float32 4 x 2>" in repr(result)
    assert len(repr(result)) < 200
    assert pickle.loads(pickle.dumps(result)).log10_z == result.log10_z
    with pytest.raises(AttributeError, match="no predictions"):
        result.predictions  # noqa: B018


def test_flags_are_bools_and_counts_ints():
    assert type(settle.Solver(settle.load(SPRINKLER), "regions").solve().in_doubt) is bool
    checks = np.array([[1, 1, 0], [0, 1, 1]])
    assert (
        settle.Decoder(settle.Model("ldpc", file=checks)).decode([[1.0, 2, 3]]).decoded.dtype
        == bool
    )
    point = settle.Solver(settle.Model("ldpc", file=checks, ebn0_db=0, frames=20)).solve().points[0]
    assert [type(point[name]) for name in ("frames", "frame_errors", "fer")] == [int, int, float]


def test_a_run_in_memory_has_the_records_of_one_on_disk(tmp_path):
    config = {
        "problem": {"kind": "model", "file": SPRINKLER},
        "solver": {"kind": "exact"},
        "sweep": {"problem.beta": [1, 2]},
    }
    held, stored = settle.run(config), settle.run(config, tmp_path)
    assert stored == json.loads((tmp_path / "result.json").read_text())
    assert held.config == stored.config and len(held.runs) == 2
    for one, other in zip(held.runs, stored.runs, strict=True):
        assert {**other, **one, "seconds": 0} == {**other, "seconds": 0}
        assert other.keys() - one.keys() == {
            "files",
            "checksums",
            "source",
            "fingerprint",
            "inputs",
        }
    run = held.runs[1]
    assert (run.log10_z, run.seconds.solve) == (run["log10_z"], run["seconds"]["solve"])
    assert run.sweep == {"problem.beta": 2} and "log10_z" in dir(run)
    assert repr(held).count("Run(label=") == 2
    assert pickle.loads(pickle.dumps(held)).runs[1].log10_z == run.log10_z
