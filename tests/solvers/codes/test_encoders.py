"""Encoders, against the definitions of their codes and against published generators."""

import re

import numpy as np
import pytest
import settle
from conftest import CONFIGS, ROOT
from scipy import sparse

LIFTINGS = {
    a << j: index
    for index, a in enumerate([2, 3, 5, 7, 9, 11, 13, 15])
    for j in range(8)
    if a << j <= 384
}


def coder(kind, **keys):
    return settle.Decoder(settle.Model(kind, **keys))


def random_bits(*shape):
    return np.random.default_rng(shape).integers(2, size=shape)


def base_graph(number):
    source = (ROOT / "src/model/codes/nr_tables.c").read_text().split("\nconst ")[number]
    return np.array(re.findall(r"\d+", source.split("= {")[1]), int).reshape(-1, 10)


def test_the_generators_of_another_implementation(data):
    for path in (data / "nr").glob("*_G.npy"):
        k, n = map(int, re.findall(r"\d+", path.name))
        expected = np.zeros((k, n), np.int8)
        expected[tuple(np.load(path).astype(int) - 1)] = 1
        assert (coder("nr_ldpc", k=k, n=n).encode(np.eye(k, dtype=np.uint8)) == expected).all()


@pytest.mark.parametrize(("number", "columns", "sent"), [(1, 22, 66), (2, 10, 50)])
def test_words_satisfy_the_checks_at_every_lifting_size(number, columns, sent):
    entries = base_graph(number)
    for size, which in LIFTINGS.items():
        used = columns if number == 1 else 10 if size > 64 else 8 if size > 24 else 6
        k = used * size
        if number == 2 and size in (26, 28, 30, 32, 64):
            k = {64: 576}.get(size, 6 * size)
        bits, fillers = random_bits(3, k), columns * size - k
        words = coder("nr_ldpc", k=k, n=sent * size - fillers, base_graph=number).encode(bits)
        assert (words[:, : k - 2 * size] == bits[:, 2 * size :]).all()
        whole = np.c_[bits, np.zeros((3, fillers), int), words[:, k - 2 * size :]].reshape(
            3, -1, size
        )
        syndrome = np.zeros((entries[-1, 0] + 1, 3, size), int)
        for row, column, *shifts in entries:
            syndrome[row] ^= np.roll(whole[:, column], -shifts[which], axis=1)
        assert not syndrome.any(), size


@pytest.mark.parametrize(("version", "start"), [(0, 0), (1, 13), (2, 25), (3, 43)])
@pytest.mark.parametrize(("modulation", "rows"), [("bpsk", 1), ("qpsk", 2), ("qam64", 6)])
@pytest.mark.parametrize("n", [300, 2400])
def test_rate_matching_reads_round_the_buffer(version, start, modulation, rows, n):
    k, size, fillers = 100, 18, 80
    bits = random_bits(5, k)
    buffer = coder("nr_ldpc", k=k, n=50 * size - fillers).encode(bits)
    first = start * size - fillers if version else 0
    read = buffer[:, (first + np.arange(n)) % buffer.shape[1]]
    code = coder("nr_ldpc", k=k, n=n, redundancy_version=version, modulation=modulation)
    words = code.encode(bits)
    assert (words == read.reshape(5, rows, -1).transpose(0, 2, 1).reshape(5, n)).all()
    assert n < 1000 and version or (code.decode(4.0 - 8 * words).labels == bits).all()


def rank_of(matrix):
    rows, rank = [int("".join(map(str, row)), 2) for row in matrix], 0
    while rows := [row for row in rows if row]:
        top, rank = max(rows), rank + 1
        rows = [min(row, row ^ top) for row in rows]
    return rank


@pytest.mark.filterwarnings("ignore:.*more checks than bits")
def test_any_matrix_has_an_encoder_of_its_whole_code():
    for seed in range(40):
        rng = np.random.default_rng(seed)
        h = (rng.random(rng.integers(1, 150, 2)) < rng.choice([0.03, 0.1, 0.5])) * 1
        h[0, 0] = 1
        code = coder("ldpc", file=sparse.csr_matrix(h) if seed % 2 else h)
        assert len(code.information) == h.shape[1] - rank_of(h)
        bits = random_bits(35, len(code.information))
        words = code.encode(bits)
        assert not (words @ h.T % 2).any() and (words[:, code.information] == bits).all()


@pytest.mark.parametrize(
    ("crc", "terms"),
    [(0, [0]), (6, [6, 5, 0]), (11, [11, 10, 9, 5, 0]), (16, [16, 12, 5, 0]),
     (24, [24, 23, 21, 20, 17, 15, 13, 12, 8, 4, 2, 1, 0])],
)  # fmt: skip
def test_a_polar_word_is_its_information_and_crc_through_the_kernel(crc, terms):
    kernel = np.ones((1, 1), int)
    while len(kernel) < 128:
        kernel = np.kron(kernel, [[1, 0], [1, 1]])
    bits = random_bits(200, 30)
    u = coder("polar", k=30, n=128, crc=crc).encode(bits) @ kernel % 2
    free = u[:, u.any(axis=0)]
    assert free.shape[1] == 30 + crc and (free[:, :30] == bits).all()
    for at in range(30):
        free[:, at + crc - np.array(terms)] ^= free[:, [at]]
    assert not free.any()


def test_the_polar_sequence_is_the_standards(data):
    order = np.loadtxt(data / "nr/polar_5G.csv", delimiter=";", dtype=int)[:, 1]
    for k, n in ((512, 1024), (77, 256)):
        words = coder("polar", k=k, n=n).encode(np.eye(k))
        rows = np.sort(order[order < n][-k:])[:, None]
        assert (words == (rows & np.arange(n) == np.arange(n))).all()


def test_a_config_encodes(cli):
    problem = {"kind": "ldpc", "file": str(CONFIGS / "data/array_328_123.alist")}
    code = coder(**problem)
    bits = random_bits(4, len(code.information))
    cli.run({"problem": {**problem, "bits": cli.write("bits.npy", bits)}})
    assert (cli.array("codewords") == code.encode(bits)).all()


QC = "4 2 5\n\n0 1 -1 7\n2 -1 3 0\n\n1 1 1 0\n"


def test_a_qc_file_with_a_column_that_is_not_sent(tmp_path):
    (tmp_path / "c.qc").write_text(QC)
    shifts = [[0, 1, -1, 7], [2, -1, 3, 0]]
    h = np.block([[np.roll(np.eye(5, dtype=int), s, 1) * (s >= 0) for s in row] for row in shifts])
    code = coder("ldpc", file=tmp_path / "c.qc")
    words = code.encode(random_bits(9, len(code.information)))
    whole = code.decode(3.0 - 6 * words).labels
    assert words.shape == (9, 15) and (whole[:, :15] == words).all() and not (whole @ h.T % 2).any()


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("0 1 -1 7", "0 1 -1", "c.qc:3: this row has 3 shifts"),
        ("0 1 -1 7", "0 1 -1 7 2", "c.qc:3: this row has more shifts"),
        ("3 0", "-2 0", "c.qc:4: a shift is a whole number"),
        ("4 2 5", "4 2 0", "c.qc:1: .*size of a block"),
        ("1 1 1 0", "1 1 2 0", "c.qc:6: .*1 if it is sent"),
        ("1 1 1 0", "0 0 0 0", "no column is sent"),
    ],
)
def test_a_bad_qc_file(tmp_path, old, new, words):
    (tmp_path / "c.qc").write_text(QC.replace(old, new))
    with pytest.raises(settle.InputError, match=words):
        settle.Model("ldpc", file=tmp_path / "c.qc")


@pytest.mark.parametrize(
    ("kind", "keys", "words"),
    [
        ("nr_ldpc", {"k": 9000, "n": 12000}, "at most 8448 bits"),
        ("nr_ldpc", {"k": 4000, "n": 9000, "base_graph": 2}, "at most 3840 bits"),
        ("nr_ldpc", {"k": 100, "n": 100}, "must be more than k"),
        ("nr_ldpc", {"k": 100, "n": 202, "modulation": "qam16"}, "whole symbols"),
        ("polar", {"k": 50, "n": 100}, "power of two"),
        ("polar", {"k": 60, "n": 64, "crc": 6}, "more than n"),
        ("polar", {"k": 6, "n": 64, "crc": 8}, "0, 6, 11, 16 or 24"),
        ("polar", {"k": 6, "n": 64, "channel": "bsc", "ebn0_db": [1]}, "goes with the channel"),
    ],
)
def test_impossible_codes(kind, keys, words):
    with pytest.raises(settle.InputError, match=words):
        settle.Model(kind, **keys)


def test_bad_frames_leave_a_decoder_fit_for_use():
    code = coder("nr_ldpc", k=20, n=50)
    with pytest.raises(settle.InputError, match="must be frames x 50"):
        code.decode(np.ones((2, 49)))
    with pytest.raises(settle.InputError, match=r"\[1, 3\] is NaN"):
        code.decode(np.where(np.arange(100).reshape(2, 50) == 53, np.nan, 1))
    with pytest.raises(settle.InputError, match="must be frames x 20"):
        code.encode(np.ones((2, 21)))
    with pytest.raises(settle.InputError, match="not 0 or 1"):
        code.encode(np.full(20, 2))
    assert code.decode(np.ones(50)).labels.tolist() == [0] * 20
