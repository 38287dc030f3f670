"""Asking by meaning. The probes are held to exact cosines, and the rest runs the real model."""

import numpy as np
import pytest

from vsatool import NotFound, VsaError
from vsatool.kernels.bits import pack
from vsatool.records.meanings import BitProbe, FloatProbe

from support import SAMPLES, keys, scores, write

SHOES = {"Ridge Runner", "Summit Pro", "City Loafer", "Trail Lite"}
NOTES = {
    "cat": "The kitten slept on the rug all afternoon.",
    "dog": "A puppy chased its tail in the garden.",
    "bank": "Interest rates on mortgages rose again.",
    "loan": "The lender raised the cost of home loans.",
}


def test_probes_estimate_the_cosine(either_kernels):
    query, noise = np.random.default_rng(0).normal(size=(2, 1024))
    noise -= query * (noise @ query) / (query @ query)
    cosines = np.linspace(-0.2, 1, 13)
    vectors = np.outer(cosines, query) + np.outer(np.sqrt(1 - cosines**2), noise)
    assert FloatProbe(query).cosines(pack(vectors > 0)) == pytest.approx(cosines, abs=0.07)
    assert BitProbe(pack(query[None] > 0)).cosines(pack(vectors > 0)) == pytest.approx(cosines, abs=0.1)


@pytest.fixture(params=[False, True], ids=["whole", "vectors only"])
def shop(request, build, real_encoder):
    return build("table", SAMPLES / "shop.csv", key="name", meaning=True, vectors_only=request.param)


def test_text_and_quantities_in_one_query(shop):
    assert set(keys(shop.query("hiking footwear"))) == SHOES
    cheap = keys(shop.query("hiking footwear", low="price"))
    assert (cheap[0], set(cheap)) == ("Trail Lite", SHOES)
    assert keys(shop.query(like="Summit Pro"))[0] in SHOES


def test_what_nothing_is_near_finds_nothing(shop):
    try:
        assert not shop.query("medieval tax law")
    except NotFound as error:
        assert str(error) == "no row is near in meaning"


def test_shares_add_up(shop):
    for hit in shop.query("leather footwear", high="price", explain=True):
        assert sum(hit.extra["explain"].values()) == pytest.approx(hit.score)
        assert {"meaning", "price"} <= hit.extra["explain"].keys()


def test_operators_still_filter(build, real_encoder):
    index = build("corpus", NOTES, meaning=True)
    assert set(keys(index.query("the cost of borrowing"))) == {"bank", "loan"}
    assert keys(index.query("the cost of borrowing -lender")) == ["bank"]
    assert keys(index.query('borrowing "home loans"')) == ["loan"]
    assert keys(index.query("+rug borrowing")) == ["cat"]
    assert keys(index.query("mortg*")) == ["bank"]
    assert index.query("sleeping cat").notes == ()
    with pytest.raises(VsaError, match="need the source"):
        build("corpus", NOTES, meaning=True, vectors_only=True).query("pet -garden")


def test_weights_give_either_side_alone(build, real_encoder):
    plain, index = build("corpus", NOTES), build("corpus", NOTES, meaning=True)
    words = "mortgages for a kitten"
    assert scores(index.query(words, weight={"meaning": 0})) == scores(plain.query(words))
    alone = scores(index.query(words, measure="meaning"))
    assert {key: scores(index.query(words, weight={"words": 0}))[key] for key in alone} == pytest.approx(alone)
    with pytest.raises(VsaError, match="'meaning' has no share"):
        plain.query(words, weight={"meaning": 2})


@pytest.mark.parametrize("vectors_only", [False, True])
def test_like_needs_no_shared_word(build, real_encoder, vectors_only):
    index = build("corpus", NOTES, meaning=True, vectors_only=vectors_only)
    best = index.query(like="bank")[0]
    assert best.key == "loan"
    assert index.compare("bank", "loan").score == pytest.approx(best.score)
    assert keys(index.query("borrowing money for a house", expand=True))[0] in ("bank", "loan")


def test_the_cuts_make_no_difference(build, real_encoder, request):
    whole = scores(build("corpus", SAMPLES / "notes.txt", meaning=True).query("a vessel in bad weather", k=99))
    request.getfixturevalue("small_shards")
    cut = scores(build("corpus", SAMPLES / "notes.txt", meaning=True).query("a vessel in bad weather", k=99))
    assert len(whole) > 3 and cut == pytest.approx(whole, abs=1e-6)


def test_a_hit_without_the_words_shows_its_nearest_passage(build, real_encoder):
    accounts = [f"Invoice {number} for office paper was paid by transfer.\n" for number in range(90)]
    fever = [f"On day {number} the child had a high temperature and a cough.\n" for number in range(40)]
    write("papers/diary.txt", "".join(accounts + fever))
    (hit,) = build("corpus", "papers", meaning=True).query("sick kid with fever")
    assert hit.line > 80 and hit.snippet.startswith("… ")
    assert (accounts + fever)[hit.line - 1].split()[:3] == hit.snippet.split()[1:4]


def test_a_slip_is_reported_and_not_encoded(build, real_encoder):
    index = build("table", SAMPLES / "shop.csv", key="name", meaning=True)
    with pytest.raises(NotFound, match="closest is 'coffee'"):
        index.query("cofee")
    assert "closest is 'trekking'" in index.query("tracking shoes").notes[0]
    (note,) = index.query("hiking footwear xq77z").notes
    assert "xq77z" in note


def test_the_nearest_sentence_is_shown(build, real_encoder):
    accounts = "The treasurer presented the accounts for the year, and they were approved by all. " * 2
    index = build(
        "corpus", [f"{accounts}A swarm of bees has settled in the church tower, and must be moved."], meaning=True
    )
    assert index.query("wasps nesting inside a steeple", measure="meaning")[0].snippet.startswith("… A swarm")
