import struct
from pathlib import Path

import numpy as np
import pytest
from gensim.models import KeyedVectors
from scipy import sparse

import vsatool
from vsatool.algebra import FIELDS
from vsatool.exchange.exporting import FORMATS

from support import SAMPLES, keys, scores, write


@pytest.fixture
def theirs():
    vectors = KeyedVectors(20)
    vectors.add_vectors(
        ["Paris", "café", "x-ray", *map(str, range(30))], np.random.default_rng(0).normal(size=(33, 20))
    )
    return vectors


def stored(path):
    names, pieces = vsatool.open(path)._model.keyed_vectors()
    return names, np.concatenate(list(pieces)).tolist()


@pytest.mark.parametrize("form", [{"binary": True}, {"binary": False}, {"write_header": False}])
def test_we_load_gensims_files(cli, theirs, form):
    theirs.save_word2vec_format("v", **form)
    cli("import v -o v.vsa")
    index = vsatool.open("v.vsa")
    for words in (["x-ray"], ["Paris", "café"]):
        assert scores(index.query(" ".join(words))) == pytest.approx(dict(theirs.most_similar(words)), abs=1e-6)
    assert index.compare("paris", "7").score == pytest.approx(theirs.similarity("Paris", "7"), abs=1e-6)
    best, other = keys(index.query("café", k=2))
    assert index.toefl(write("q.txt", f"café | {best} | {other}")).correct == 1


@pytest.mark.parametrize("name", ["v.txt", "v.bin"])
@pytest.mark.parametrize("field", FIELDS)
def test_gensim_loads_ours(build, cli, field, name):
    index = build("corpus", SAMPLES / "notes.txt", field=field, dim=128)
    cli(f"export corpus.vsa -o {name}")
    loaded = KeyedVectors.load_word2vec_format(name, binary=name == "v.bin")
    expected = scores(index.query(like="1", measure="cosine", k=99))
    assert dict(loaded.most_similar("1", topn=99)) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("form", ["semantic-vectors", "semantic-vectors-binary", "npy"])
@pytest.mark.parametrize("field", FIELDS)
def test_round_trips(build, cli, field, form):
    build("table", SAMPLES / "books.csv", key="title", field=field, dim=128)
    cli(f"export table.vsa -o v.{form} --format {form}")
    cli(f"import v.{form} -o back.vsa")
    assert stored("back.vsa") == stored("table.vsa")
    assert vsatool.open("back.vsa").compare("Jane Eyre", "jane eyre").score == pytest.approx(1)


@pytest.mark.parametrize(
    ("header", "text", "payload"),
    [
        ("REAL -dimension 2", "1.5|-2", struct.pack(">2f", 1.5, -2)),
        ("COMPLEX -dimension 2", "1|2|3|4", struct.pack(">4f", 1, 2, 3, 4)),
        ("BINARY -dimension 128", "101" + "0" * 124 + "1", struct.pack(">2Q", 5, 1 << 63)),
    ],
)
def test_semantic_vectors_bytes(cli, header, text, payload):
    header, key = f"-vectortype {header}", "é" * 100
    files = {
        "semantic-vectors": f"{header}\n{key}|{text}\n".encode(),
        "semantic-vectors-binary": bytes([len(header)]) + header.encode() + b"\xc8\x01" + key.encode() + payload,
    }
    for content in files.values():
        write("theirs", content)
        cli("import theirs -o v.vsa")
        for form, expected in files.items():
            cli(f"export v.vsa -o ours --format {form}")
            assert Path("ours").read_bytes() == expected


def test_a_te_store_as_a_sparse_matrix(build, cli):
    build("te", ["A dog bit the mailman"], radius=2, min_count=1, stop_words="english")
    cli("export te.vsa -o f.npz")
    assert sparse.load_npz("f.npz").toarray().tolist() == [[0, 2, 0], [0, 0, 1], [0, 0, 0]]
    assert Path("f.keys.txt").read_text() == "dog\nbit\nmailman\n"


def test_a_te_store_as_dense_vectors(build, cli):
    build("te", SAMPLES / "notes.txt")
    cli("export te.vsa -o v.bin --dim 20")
    loaded = KeyedVectors.load_word2vec_format("v.bin", binary=True)
    assert (loaded.vector_size, loaded.most_similar("doctor")[0][0]) == (20, "physician")


def test_vectors_are_written_in_batches(cli, monkeypatch):
    monkeypatch.setattr("vsatool.exchange.exporting._BATCH_NUMBERS", 4)
    write("v", "x 1.0 2.0\ny 3.0 4.0\nz 5.0 0.5\nx 9.0 9.0\n")
    assert "1 keys repeat, such as 'x'" in cli("import v -o v.vsa").err
    assert vsatool.export_vectors(vsatool.open("v.vsa"), "ours.txt") == (3, ["ours.txt"])
    assert Path("ours.txt").read_text() == "3 2\nx 1 2\ny 3 4\nz 5 0.5\n"


@pytest.mark.parametrize("form", FORMATS)
def test_an_export_replaces_only_an_export(build, cli, refused, form):
    build("te", write("source.txt", "a b a b"))
    refused(f"export te.vsa -o source.txt --format {form}", "not a file of vectors")
    for _ in range(2):
        cli(f"export te.vsa -o vectors --format {form}")


def test_an_export_spares_a_lone_array_or_list_of_keys(build, refused):
    build("te", write("source.txt", "a b a b"))
    np.save("mine.npy", np.arange(7))
    keys = write("k.keys.txt", "precious")
    refused("export te.vsa -o mine.npy", "mine.npy: exists")
    refused("export te.vsa -o k.npy", "k.keys.txt: exists")
    assert np.load("mine.npy").tolist() == list(range(7)) and keys.read_text() == "precious"


def test_an_export_is_not_named_as_if_compressed(build, refused):
    build("te", write("source.txt", "a b a b"))
    refused("export te.vsa -o v.txt.gz", "not compressed")


@pytest.mark.parametrize("name", ["v.txt", "v.bin"])
def test_the_sample_table_in_word2vec(build, cli, name):
    index = build("table", SAMPLES / "presidents.csv", key="Name")
    cli(f"export table.vsa -o {name}")
    loaded = KeyedVectors.load_word2vec_format(name, binary=name == "v.bin")
    assert len(loaded) == 44 and {"Cleveland", "Cleveland#2"} < set(loaded.index_to_key)
    assert loaded.similarity("J._Adams", "Taft") == pytest.approx(index.vector("J. Adams") @ index.vector("Taft"))


def test_no_respelt_key_takes_anothers_place(build, cli):
    build("table", write("t.csv", "k,n\na b,1\na_b,2\nc,3\nc,4\nc#2,5\n"), key="k")
    cli("export table.vsa -o v.txt")
    assert KeyedVectors.load_word2vec_format("v.txt").index_to_key == ["a_b#2", "a_b", "c", "c#3", "c#2"]


def test_what_would_not_read_back_is_refused(build, refused):
    build("table", write("t.csv", "k,n\na|b,1\nc,2\n"), key="k")
    refused("export table.vsa -o v.txt --format semantic-vectors", "'a|b'", "--format npy")
    refused("export table.vsa -o table.vsa --format semantic-vectors", "is a vsatool store")
    assert not Path("v.txt").exists()


@pytest.mark.parametrize(
    ("content", "fragment"),
    [
        ("", "empty"),
        ("some prose here\n", "is not a word2vec"),
        ("3 2\na 1.0 2.0\nb 1.0 2.0\n", "claims 3"),
        ("2 2\na 1.0 2.0\nb 1.0\n", "line 3"),
        ("1 2\na nan 2.0\n", "NaN"),
        (b"1 4\na \0\0\x80\x3f", "cut short"),
        (b"1 999999999\na \0", "v: the dimension must be from 1 to 65,536"),
    ],
)
def test_faulty_files(refused, content, fragment):
    write("v", content)
    refused("import v -o v.vsa", fragment)


def test_npz_and_dim_do_not_combine(build):
    build("te", ["A dog bit the mailman"], min_count=1)
    with pytest.raises(vsatool.VsaError, match="do not combine"):
        vsatool.export_vectors(vsatool.open("te.vsa"), "f.npz", dim=10)
    assert not Path("f.npz").exists()
