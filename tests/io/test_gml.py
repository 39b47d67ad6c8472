"""GML, as its writers differ."""

import re

import pytest

NODES = 'node [ id 7 label "a" ] node [ id 3 label "b" ] node [ id 5 label "c" ]'


def grouped(cli, text):
    problem = {"kind": "matrix", "file": cli.write("g.gml", text), "layers": "any"}
    run = cli.run({"problem": problem})[0]
    return run["objective"], (cli.directory / "out/run/labels.csv").read_text().splitlines()[1:]


@pytest.mark.parametrize(
    "graph, objective",
    [
        ("edge [ source 7 target 3 ]", 1),
        ("edge [ value 2.5 target 7 source 3 ]", 2.5),
        ("edge [ source 7 target 3 weight 4 value 9 graphics [ weight 8 ] ]", 4),
        ("edge [ source 7 target 3 ] edge [ source 3 target 7 weight 3 ]", 4),
        ("multigraph 1 edge [ source 7 target 3 ] edge [ source 3 target 7 weight 3 ]", 4),
        ("directed 1 edge [ source 7 target 3 weight 3 ] edge [ source 3 target 7 ]", 4),
        ('# a comment ]\ncomment "edge [ ]"\r\nedge\r\n[\r\nsource 7\r\ntarget 3\r\n]', 1),
    ],
)
def test_weights(cli, graph, objective):
    text = f'Creator "a program" graph [ {graph} {NODES} ]'
    assert grouped(cli, text) == (objective, ["a,0", "b,0", "c,1"])


@pytest.mark.parametrize(
    "labels, names",
    [
        (('"R&amp;D"', '"Zo&#235;, &quot;Z&quot;"'), ["R&D,0", '"Zoë, ""Z""",1']),
        (('"G&ouml;del&hellip;"', '"&alpha;&nope; &#x3b2;&"'), ["Gödel…,0", '"α&nope; β&",1']),
        (('"x"', '"x"'), ["1,0", "2,1"]),
        (('"&eacute;"', '"&#233;"'), ["1,0", "2,1"]),
    ],
)
def test_names(cli, labels, names):
    nodes = "node [ id 1 label {} ] node [ id 2 label {} ]".format(*labels)
    assert grouped(cli, f"graph [ {nodes} edge [ source 1 target 2 weight -1 ] ]")[1] == names


def test_keys_in_another_case_are_attributes_like_any_other(cli):
    text = """graph [ Node [ id 9 ] Directed 1
        node [ id 1 label "p" Label "q" Id 3 Source "web" ] node [ ID 1 id 2 label "q" LABEL "r" ]
        node [ id 3 Label "p" label "r" ID 2 ]
        edge [ source 1 target 2 weight 2 Source 3 Weight -5 ]
        edge [ source 2 target 3 weight -1 ] ]"""
    assert grouped(cli, text) == (2, ["p,0", "q,0", "r,1"])


@pytest.mark.parametrize("name", ["Weight", "sign", "score", "match_probability"])
def test_a_weight_under_another_name(cli, name):
    edges = f"edge [ source 7 target 3 {name} 4 year 1999 ] edge [ source 3 target 5 {name} -1 ]"
    assert grouped(cli, f"graph [ {NODES} {edges} ]") == (4, ["a,0", "b,0", "c,1"])
    assert not cli.summary()["runs"][0]["warnings"]


def test_ids_are_numbers(cli):
    nodes = "node [ id 007 ] node [ id -00 ] node [ id +12 ] node [ id -03 ]"
    edges = "edge [ source 7 target 012 ] edge [ source 0 target -3.0 ]"
    assert grouped(cli, f"graph [ {nodes} {edges} ]") == (2, ["7,0", "0,1", "12,0", "-3,1"])


@pytest.mark.parametrize(
    "text, message",
    [
        (f"graph [ {NODES}\nedge [ source 7 target 4 ] ]", "gml:2: .*no node with the id 4"),
        (f"graph [ {NODES}\nedge [ source 7 ] ]", "gml:2: .*a source and a target"),
        (f"graph [ {NODES} edge [ source 7 target 3 weight NAN ] ]", "is not a number"),
        (f'graph [ {NODES} edge [ source 7 target 3 sign "-" ] ]', "is not a number"),
        (
            f"graph [ {NODES}\nedge [ source 7 target 3 sign 1 score 2 ] ]",
            "2: either sign or score",
        ),
        (
            f"graph [ {NODES} edge [ source 7 target 3 value 2 ] edge [ source 7 target 5 r 1 ] ]",
            "either weight or r could",
        ),
        (f"graph [ {NODES} node [ id 3 ] ]", "two nodes have the id 3"),
        (f"graph [ {NODES} node [ id 03 ] ]", "two nodes have the id 03"),
        (f"graph [ {NODES} ] graph [ {NODES} ]", "a second graph"),
        (f"graph [ {NODES}", "gml:1: this list is never closed"),
        ("graph [ ]", "it has no graph"),
    ],
)
def test_refusals(cli, text, message):
    assert re.search(message, cli.refusal("group", cli.write("g.gml", text)))
