"""The library names a result's fields by constants. Code that has only the public getters names
them by strings, which are checked here."""

import re

from conftest import ROOT

ROWS = re.findall(
    r'^(FIELD|MEMBER|ARRAY|TABLE)\((\w+), "([^"]+)"',
    (ROOT / "src/solve/fields.def").read_text(),
    re.M,
)


def sources(*folders):
    paths = (path for folder in folders for path in (ROOT / folder).rglob("*.[ch]"))
    return {path: path.read_text() for path in paths}


def test_every_name_that_is_asked_for_is_declared():
    asks = r"\b(?:settle_result_(?:number|text|array)|result_(?:data|add|array)|print_field)\("
    declared = {name for _, _, name in ROWS}
    asked = {
        (path.name, name)
        for path, code in sources("src", "examples", "bench").items()
        for name in re.findall(asks + r'(?:\w+, "[^"]*", )?[\w>.-]+,\s*"([^"]+)"', code)
    }
    files = re.compile(r".*\.(txt|csv|uai|png)")
    assert len(asked) > 10
    assert not {each for each in asked if each[1] not in declared and not files.fullmatch(each[1])}


def test_every_row_is_used():
    words = set(re.findall(r"\w+", " ".join(sources("src").values())))
    assert not {f"{kind}_{name}" for kind, name, _ in ROWS} - words


def test_the_reference_is_current(cli):
    assert cli("keys", "--format", "results").stdout == (ROOT / "docs/results.md").read_text()
