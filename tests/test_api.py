"""Closing an open store, and handing it to another process."""

import multiprocessing
import os
import pickle
from concurrent.futures import ProcessPoolExecutor
from operator import methodcaller
from pathlib import Path

import pytest

import vsatool
from vsatool import VsaError

from support import SAMPLES

QUERIES = {"table": {"like": 2}, "corpus": {"words": "ship -storm"}, "te": {"words": "ship"}}


def built(build, kind):
    return build(kind, SAMPLES / ("books.csv" if kind == "table" else "notes.txt"))


@pytest.mark.skipif(not os.path.exists("/proc/self/maps"), reason="needs Linux's list of mappings")
@pytest.mark.parametrize("kind", QUERIES)
def test_closing_lets_go_of_the_file(build, kind):
    path = os.path.abspath(f"{kind}.vsa")
    with built(build, kind) as index:
        hits = index.query(**QUERIES[kind])
        assert path in Path("/proc/self/maps").read_text()
    assert path not in Path("/proc/self/maps").read_text()
    assert hits[0].score > 0
    index.close()
    with pytest.raises(VsaError, match="closed"):
        index.query(**QUERIES[kind])


def test_a_worker_process_gives_the_same_answers(build):
    indexes = {kind: built(build, kind) for kind in QUERIES}
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        for kind, index in indexes.items():
            ask = methodcaller("query", **QUERIES[kind])
            assert pool.submit(ask, index).result() == ask(index)


def test_a_copy_is_small_and_never_answers_from_another_version(build, monkeypatch, tmp_path):
    pickled = pickle.dumps(build("corpus", ["old words"]))
    assert len(pickled) < 500
    monkeypatch.chdir("/")
    assert len(pickle.loads(pickled).query("old")) == 1
    vsatool.index_corpus(["new words"], tmp_path / "corpus.vsa")
    copy = pickle.loads(pickled)
    with pytest.raises(VsaError, match="rebuilt"):
        copy.query("words")


def test_an_error_names_the_argument(build):
    with pytest.raises(VsaError, match="`k` must be from 1") as caught:
        built(build, "corpus").query("ship", k=0)
    assert pickle.loads(pickle.dumps(caught.value)).settings == ("k",)


@pytest.mark.parametrize("words", ["ship OR storm", "ship AND storm", '"the ship"', "shi*"])
def test_a_word_store_refuses_operators(build, words):
    with pytest.raises(VsaError, match="plain"):
        built(build, "te").query(words)


@pytest.mark.parametrize("method", ["query", "proximity", "concordance"])
def test_words_must_be_one_string(build, method):
    with pytest.raises(vsatool.VsaError, match="as one string"):
        getattr(build("corpus", ["sun and fog"]), method)(["sun", "fog"])
