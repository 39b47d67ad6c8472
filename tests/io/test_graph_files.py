"""One graph, as many tools write it. The oracle is the partition and its objective."""

import numpy as np
import pytest
import settle
from conftest import solve

# Two cliques, 1-3-5 and 2-4, that repel each other.
EDGES = [(a, b, 1.5 if (a - b) % 2 == 0 else -1) for a in range(1, 6) for b in range(1, a)]
GROUPS = ["1,0", "2,1", "3,0", "4,1", "5,0"]


def lines(heading, form):
    rows = [form.format(n=n + 1, a=a, b=b, w=w, year=2000 + n) for n, (a, b, w) in enumerate(EDGES)]
    return "\n".join([heading, *rows]).strip("\n") + "\n"


def group(cli, content, *words, name="g.csv"):
    done = cli("group", cli.write(name, content), "--set=solver.method=aclm", "--out=out", *words)
    run = cli.summary()["runs"][0]
    return (
        done.stdout.splitlines()[1:],
        run["objective"],
        " ".join(w for w in run["warnings"] if "one group" not in w),
    )


@pytest.mark.parametrize(
    "heading, form",
    [
        ('"from" "to" "weight"', '"{n}" {a} {b} {w}'),
        ("a b weight", "{n} {a} {b} {w}"),
        ('"","u","v","weight"', '"{n}",{a},{b},{w}'),
        ("user_a,user_b,year,weight", "{a},{b},{year},{w}"),
        ("id,gene.x,gene.y,year,Similarity", "{n},{a},{b},{year},{w}"),
        ("weight,user_a,user_b", "{w},{a},{b}"),
        ("author,reader,rating,time", "{a},{b},{w},{year}"),
        ("year;from_id;to_id;score;weight", "{year};{a};{b};{n};{w}"),
        ("Source,Target,Type,Id,Label,Weight", "{a},{b},Undirected,{n},,{w}"),
        ("# weight,source,target", "{w},{a},{b}"),
        ("from,to,match_probability", "{a},{b},{w}"),
        ("match_probability,id_l,id_r,name_l,name_r", "{w},{a},{b},Al,Bo"),
        ("prob,left_id,right_id", "{w},{a},{b}"),
        ("source,target,r,p_value", "{a},{b},{w},0.01"),
        ("# i j year weight", "{a} {b} {year} {w}"),
        ("#,from,to,weight", "{n},{a},{b},{w}"),
        ("% sym weighted\n% 10 5 5", "{a} {b} {w}"),
        ("", "{a:.18e} {b:.18e} {w:.18e}"),
        ("source,target,weight", "{a},{b:.1f},{w}"),
        ("", "{a} {b} {{'weight': {w}}}"),
        ("", "{a} {b} {{'year': {year}, 'weight': np.float64({w}), 'by': 'a, b'}}"),
        ("", "{a},{b},{{'weight': {w}, 'year': {year}}}"),
    ],
)
def test_headings_say_which_column_is_which(cli, heading, form):
    assert group(cli, lines(heading, form)) == (GROUPS, 6, "")


@pytest.mark.parametrize(
    "heading, form, columns",
    [
        ("from,to,year,trust", "{a},{b},{year},{w}", [0, 1, 3]),
        ("from,to,rating,score", "{a},{b},{year},{w}", [0, 1, 3]),
        ("year,author,reader,weight", "{year},{a},{b},{w}", [1, 2, 3]),
        ("source,target,2020", "{a},{b},{w}", [0, 1, 2]),
    ],
)
def test_headings_that_do_not_say_get_a_question(cli, heading, form, columns):
    refusal = cli.refusal("group", cli.write("g.csv", lines(heading, form)))
    assert "g.csv:1: the headings do not say" in refusal and "problem.columns" in refusal
    assert group(cli, lines(heading, form), f"--set=problem.columns={columns}") == (GROUPS, 6, "")


@pytest.mark.parametrize(
    "heading, form, column",
    [
        ("from to", "{a} {b} {w}", 3),
        ("level_0,level_1,0", "{a},{b},{w}", 3),
        (",0,1,2", "{n},{a},{b},{w}", 4),
    ],
)
def test_a_weight_with_no_heading_gets_a_warning(cli, heading, form, column):
    groups, objective, warned = group(cli, lines(heading, form))
    assert (groups, objective) == (GROUPS, 6) and f"column {column} is taken for it" in warned


def test_a_weight_that_is_no_number_is_not_passed_over(cli):
    content = "from,to,match_probability\na,b,90%\nb,c,20%\n"
    assert 'g.csv:2: column 3 holds "90%"' in cli.refusal("group", cli.write("g.csv", content))


def nodes(cli, content):
    groups, _, warned = group(cli, content, "--set=problem.format=edges")
    return [line.rsplit(",", 1)[0] for line in groups], warned


def test_a_first_row_of_words_may_be_headings_or_an_edge(cli):
    assert nodes(cli, "actor1,actor2\nAl,Bo\nBo,Cy\n") == (["Al", "Bo", "Cy"], "")
    assert nodes(cli, "node1,node2\nnode2,node3\n") == (["node1", "node2", "node3"], "")
    assert nodes(cli, "node1,node2,1\nnode3,node4,1\n")[0] == ["node1", "node2", "node3", "node4"]
    assert nodes(cli, "Al,Bo\n7,Al\n") == (["Al", "Bo", "7"], "")
    assert nodes(cli, "0,1,2\nAl,Bo,1\n")[0] == ["Al", "Bo"]
    assert nodes(cli, "0,1,2\n5,6,1\n")[0] == ["0", "1", "5", "6"]
    assert nodes(cli, "person,knows\nAl,Bo\n") == (["Al", "Bo"], "")
    assert nodes(cli, "V1,V2\nVal,Bo\n") == (["Val", "Bo"], "")
    assert nodes(cli, "from to\n1 5 6\n2 6 7\n")[0] == ["5", "6", "7"]
    assert nodes(cli, "from to\n1 5 0.5\n2 6 7\n")[0] == ["1", "2", "5", "6"]
    assert nodes(cli, "from to\nAl Bo 3\nBo Cy 2\n")[0] == ["Al", "Bo", "Cy"]
    assert nodes(cli, "u,v\nAl,Bo\n") == (["Al", "Bo"], "")
    assert nodes(cli, "a,c\nb,d\n") == (["a", "c", "b", "d"], "")
    assert nodes(cli, "TP53,MDM2\nAKT1,MTOR\n") == (["TP53", "MDM2", "AKT1", "MTOR"], "")
    assert nodes(cli, "bait,prey\nP1,Q7\nP1,Q8\nQ7,Q8\nQ8,P1\n")[0] == ["P1", "Q7", "Q8"]
    assert nodes(cli, "# source target\nAl Bo\nCy Di\n") == (["Al", "Bo", "Cy", "Di"], "")
    assert nodes(cli, "0,1\n1,2\n2,3\n3,4\n4,5\n")[0] == list("012345")


@pytest.mark.parametrize(
    "first, rest",
    [
        ("Hero,Sidekick", "Al,Bo\nBo,Cy\nCy,Al\n"),
        ("mentor,pupil,field", "Al,Bo,law\nBo,Cy,art\nCy,Al,law\nCy,Di,art\n"),
        ("0,1", "0,1\n1,2\n2,3\n3,4\n"),
        ("0,1", "70,81\n81,92\n92,93\n93,70\n"),
        ("0,1,2", "1,2,0.5\n2,3,0.9\n3,4,0.1\n4,1,1\n"),
    ],
)
def test_a_first_row_that_could_be_either_is_refused(cli, first, rest):
    refusal = cli.refusal("group", cli.write("g.csv", f"{first}\n{rest}"))
    assert "g.csv:1:" in refusal and "could be headings, or the nodes of an edge" in refusal
    assert first.split(",")[0] in nodes(cli, f"source,target\n{first}\n{rest}")[0]


@pytest.mark.parametrize(
    "name, content, kind",
    [
        ("g.lgl", "# a\nb 1\nc 2\n# b\nc 4\n", "an LGL file"),
        ("g.txt", "#run.py\n# GMT Mon Jan  5 2026\n# \n0 1\n1 {}\n1 0\n", "an adjacency list"),
        ("g.adjlist", "0 1 2\n1 2 3\n2 3 0\n3 0 1\n", "an adjacency list"),
        ("g.graphml", '<?xml version="1.0"?>\n<graphml>\n</graphml>\n', "XML"),
    ],
)
def test_other_formats_do_not_pass_for_edges(cli, name, content, kind):
    assert f"{name}: this is {kind}" in cli.refusal("group", cli.write(name, content))


def test_gml_weights_from_numpy_and_under_other_names(cli):
    graph = "graph [ node [ id 0 ] node [ id 1 ] edge [ source 0 target 1 {} ] ]"
    assert group(cli, graph.format("weight NP.FLOAT64(2.5)"), name="g.gml")[1:] == (2.5, "")
    assert group(cli, graph.format("score NP.FLOAT64(2.5)"), name="g.gml")[1:] == (2.5, "")


def test_dimods_files_say_what_their_variables_are(tmp_path):
    (path := tmp_path / "m.coo").write_text("# vartype=SPIN\n0 0 0.5\n0 1 1.0\n1 2 1.0\n")
    with pytest.raises(settle.InputError, match="its variables are spins"):
        settle.qubo(path)
    assert solve(settle.Model("qubo", file=path, variables="spins")).labels.tolist() == [-1, 1, -1]


def test_codes_that_are_equal_as_numbers_stay_apart(cli):
    for other in ("3", "3.5"):
        names, warned = nodes(cli, f"from,to\n8.0,8.00\n8.00,{other}\n")
        assert sorted(names) == [other, "8.0", "8.00"] and "look alike" in warned


def test_names_may_start_with_a_comments_mark(cli):
    assert nodes(cli, "from,to,w\n%fat,b,1\n% a note\nb,c,1\n") == (["%fat", "b", "c"], "")
    assert nodes(cli, "#ai #ml 1\n# a note\nb #ai 1 # another\n") == (["#ai", "#ml", "b"], "")
    assert nodes(cli, "#ai #ml\nb #ai\n") == (["#ai", "#ml", "b"], "")
    names, warned = nodes(cli, "from,to,w\nb,c,1\n#a,b,1\n")
    assert names == ["b", "c"] and "g.csv:3: this line starts with # and is skipped" in warned


def test_headings_of_edges_rule_out_a_square_matrix(cli):
    rows = ["id,source,target,year,weight"] + [f"{n},{n},{n + 1},2020,1" for n in range(4)]
    assert group(cli, "\n".join(rows))[0] == [f"{n},0" for n in range(5)]


@pytest.mark.parametrize("symmetry", ["symmetric", "general"])
def test_matrix_market_repeats_add_up(cli, symmetry):
    entries = [(a, b, w / 2) for a, b, w in EDGES] * 2
    entries += [(b, a, w) for a, b, w in EDGES] * (symmetry == "general")
    banner = f"%%MatrixMarket matrix coordinate real {symmetry}\n5 5 {len(entries)}\n"
    content = banner + "".join(f"{a} {b} {w}\n" for a, b, w in entries)
    assert group(cli, content, name="m.mtx") == (GROUPS, 6, "")


def test_matrix_market_entries_with_no_mirror_image_get_a_warning(cli):
    content = "%%MatrixMarket matrix coordinate unsigned-integer general\n2 2 2\n1 2 3\n1 2 3\n"
    _, objective, warned = group(cli, content, name="m.mtx")
    assert objective == 3 and "not symmetric" in warned


@pytest.mark.parametrize(
    "diagonal, warns", [([2, 2, 2], False), ([2, 2, 0], True), ([0, 1, 2], True)]
)
def test_a_diagonal_that_varies_gets_a_warning(cli, diagonal, warns):
    loops = "".join(f"{i} {i} {value}\n" for i, value in enumerate(diagonal) if value)
    for name, content in [
        ("m.npy", 1 - np.eye(3) + np.diag(diagonal)),
        ("g.txt", "a b w\n0 1 1\n1 2 1\n0 2 1\n" + loops),
    ]:
        _, objective, warned = group(cli, content, name=name)
        assert objective == 3 and ("diagonal" in warned) == warns


def test_edge_elements_as_r_writes_them(cli):
    points = [(3 * i, 0.0, 0.0) for i in range(6)] + [(40.0, 3 * i, 1.57) for i in range(6)]
    answers = []
    for heading, form in [("", "{x} {y} {t}"), ('"theta" "x" "y"', '"{n}" {t} {x} {y}')]:
        rows = [form.format(n=n + 1, x=x, y=y, t=t) for n, (x, y, t) in enumerate(points)]
        path = cli.directory / cli.write("e.txt", "\n".join([heading, *rows]))
        answers.append(solve(settle.Model("contour", file=path), method="aclm"))
    assert answers[0].objective == answers[1].objective > 0


CHAIN = np.array([[0, 1], [1, 2], [2, 3], [3, 4], [4, 5]])


def chain_log10_z(edges, lone):
    return np.log10(2 * (np.e + 1) ** edges * 2**lone)


def test_potts_edges_may_be_columns():
    for edges in (CHAIN.T, np.vstack([CHAIN.T, np.ones(5)])):
        result = solve(settle.Model("potts", edges=edges), "exact")
        assert result.log10_z == pytest.approx(chain_log10_z(5, 0)) and not result.warned
    assert (
        "transpose it"
        in solve(settle.Model("potts", edges=np.array([[0, 1, 2], [1, 2, 3]])), "exact").warned
    )


def test_the_field_counts_sites_that_no_edge_reaches(tmp_path):
    (path := tmp_path / "g.txt").write_text("0 1\n1 3\n")
    for edges in (np.array([[0, 1], [1, 3]]), path):
        for field in (np.zeros(5), np.zeros((5, 2))):
            result = solve(settle.Model("potts", edges=edges, field=field), "exact")
            assert result.log10_z == pytest.approx(chain_log10_z(2, 2)) and not result.warned
        pulled = solve(settle.Model("potts", edges=edges, field=np.array([0, 0, 9, 0, 0])), "exact")
        assert pulled.marginals[:, 0] == pytest.approx([0.5, 0.5, 1, 0.5, 0.5], abs=1e-3)


def test_affinities_too_small_for_a_float_get_a_warning(cli):
    assert "float32" in group(cli, 1e-50 * (1 - np.eye(3)), name="m.npy")[2]
