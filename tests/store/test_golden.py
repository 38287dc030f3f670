"""Stores of each kind in each released format, with the answers that they gave. They are never built again."""

import json
from pathlib import Path

import pytest

import vsatool
from vsatool.readers.gathering import read_stop_words

GOLDEN = Path(__file__).with_name("golden")

# The releases measured likeness between texts in other ways. The hits are the same, and formats 1 and 2 now agree.
RESCORED = {
    "query corpus.vsa --like 1 -k 2": [0.375238, 0.27322],
    "query table.vsa --near 'summary=a voyage across the sea' -k 2": [0.678115, 0.570601],
}


def as_first_released(neighbours):
    """Stop words were hidden, and the weighted count was called `count`."""
    kept = [hit for hit in neighbours if hit["key"] not in read_stop_words("english")]
    for rank, hit in enumerate(kept, 1):
        hit.update(rank=rank, count=hit.pop("weighted_count"))
    return kept


def with_close_floats(value):
    """Also in `explain`, since the last bit of a similarity differs between releases of rapidfuzz."""
    if isinstance(value, dict):
        return {name: with_close_floats(member) for name, member in value.items()}
    return pytest.approx(value, abs=1e-5) if isinstance(value, float) else value


@pytest.mark.parametrize("version", sorted(folder.name for folder in GOLDEN.iterdir()))
def test_old_stores_open_whole_and_answer_alike(cli, monkeypatch, either_kernels, version):
    monkeypatch.chdir(GOLDEN / version)
    kinds = {cli(f"info {path} --verify --format json").records[0]["kind"] for path in Path().glob("*.vsa")}
    assert kinds == {"table", "corpus", "te", "space"}
    for line, expected in json.loads(Path("answers.json").read_text(encoding="utf-8")).items():
        asked = line.replace("paradigmatic", "equation5") if version == "1" else line  # its name then
        found = cli(f"{asked} --format jsonl").records
        if version == "1" and "--measure preceding" in line:
            found = as_first_released(cli(f"{line.replace('-k 2', '-k 99')} --format jsonl").records)[: len(expected)]
        if line in RESCORED:
            expected = [hit | {"score": score} for hit, score in zip(expected, RESCORED[line], strict=True)]
        if line.startswith("vocabulary"):  # which has gained columns
            found = [{name: row[name] for name in expected[0]} for row in found]
        for hit, earlier in zip(found, expected, strict=True):
            if version == "1" and "snippet" in earlier:  # which was shorter, and could have gaps
                assert all(piece.strip() in hit["snippet"] for piece in earlier["snippet"].split("…")), line
                earlier["snippet"] = hit["snippet"]
        assert found == list(map(with_close_floats, expected)), line


@pytest.mark.parametrize("version", ["1", "2"])
def test_an_old_store_says_that_an_absent_word_may_need_a_rebuild(version):
    with pytest.raises(vsatool.NotFound, match=r"finds no parts of words.*build it again"):
        vsatool.open(GOLDEN / version / "corpus.vsa").query("invoice")
