"""kernels.cl.d/README.md is true, and the kernel files keep to their conventions."""

import re

from conftest import ROOT

OURS = ROOT / "kernels.cl.d"
FILES = {path.name: path.read_text() for path in OURS.glob("*/*") if path.suffix in (".cl", ".h")}
README = (OURS / "README.md").read_text()


def quoted(cell):
    return re.findall(r"`([^`]+)`", cell)


def rows(heading):
    """The cells of all tables whose first column has this heading."""
    tables = re.findall(rf"^\| {heading} \|.*\n.*\n((?:\|.*\n)+)", README, re.M)
    return [line.split("|")[1:-1] for table in tables for line in table.splitlines()]


def test_the_macros_are_those_that_the_host_defines():
    defined = set()
    for path in (ROOT / "src").rglob("*.c"):
        source = path.read_text()
        defined.update(re.findall(r"#define (\w+) %u", source))
        if re.search(r"(?<!#)\b(define|file_choice)( \w+)?\[", source):
            defined.update(re.findall(r'\{"([A-Z_]+)",', source))
    assert sorted(quoted(row[0])[0] for row in rows("Macro")) == sorted(defined)
    for macro, readers, *_ in rows("Macro"):
        for name in quoted(readers):
            code = re.sub(r"/\*.*?\*/", "", FILES[name], flags=re.S)
            assert re.search(rf"\b{quoted(macro)[0]}\b", code), f"{name} does not read{macro}"


def test_each_step_names_a_function_of_its_file_and_a_kernel():
    kernels = re.findall(r"^KERNEL (\w+)\(", "".join(FILES.values()), re.M)
    assert rows("Step")
    for _, file, functions, launched in rows("Step"):
        there = re.findall(r"^(?:KERNEL|INLINE \w+) (\w+)\(", FILES[quoted(file)[0]], re.M)
        assert set(quoted(functions)) <= set(there)
        assert set(quoted(launched)) <= set(kernels)


def test_every_file_that_is_named_exists():
    named = re.findall(r"\b\w+(?:\.cl|_shared\.h)\b(?!\.d)", README + "".join(FILES.values()))
    assert set(named) <= set(FILES)
    assert all((ROOT / path).exists() for path in quoted(README) if re.match("(src|docs)/", path))


def test_the_files_that_are_not_stable_have_one_interface_number():
    manual = (ROOT / "docs/devices.md").read_text()
    stable = quoted(manual.split("stable interface")[1].split("\n\n")[1])
    (mark,) = set(re.findall(r"/\* Interface \d+ \*/", "".join(FILES.values())))
    for name, source in FILES.items():
        assert (mark in source) == (name.endswith(".cl") and name not in stable), name
