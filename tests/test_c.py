"""Each C test, as a test of its own."""

import os
import re
import subprocess

import pytest
from conftest import BUILD, ROOT

CASES = [
    (path.stem, name)
    for path in sorted((ROOT / "tests").rglob("test_*.c"))
    for name in re.findall(r"cmocka_unit_test\((\w+)\)", path.read_text())
]


@pytest.mark.parametrize("program, name", CASES)
def test_c(program, name, tmp_path):
    done = subprocess.run(
        [BUILD / "tests" / program],
        cwd=tmp_path,
        env={**os.environ, "SETTLE_TEST": name},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0 and " 1 test(s) run" in done.stdout, done.stdout + done.stderr
