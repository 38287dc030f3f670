import numpy as np
import pandas as pd
import pytest

import vsatool
from linkage.people import f1, noise, pairs_within, people, retyped
from vsatool.linkage.features import PairFeatures
from vsatool.linkage.judge import PATH, FirstLook, PairGraph, context_features, load_judge
from vsatool.linkage.linking import Linker, LinkSettings
from vsatool.linkage.sources import read_tables
from vsatool.linkage.weighing import weighed

PEOPLE = people(300, seed=51)


def test_the_judge_is_small_and_fits_the_features():
    assert PATH.stat().st_size < 300_000
    linker = Linker(read_tables([PEOPLE, retyped(PEOPLE[:30], 52)], {"role": {}}), LinkSettings())
    rows, model = linker.rows, linker.weighed
    first, second = load_judge(PATH)
    features = PairFeatures(rows, model).of(slice(None))
    assert features.shape[1] - 24 <= first.features.max() < features.shape[1]
    context = np.transpose(
        context_features(PairGraph.of(rows, model), [FirstLook.of(features, first.log_odds(features))])
    )
    assert features.shape[1] <= second.features.max() < features.shape[1] + context.shape[1]


def machines():
    """Their other columns all follow from the model."""
    rows = [(f"N{1000 + 7 * row}K", f"Type {row % 12}", 2 + row % 12 // 6, 40 + row % 12 * 15) for row in range(400)]
    return pd.DataFrame(rows, columns=["tail", "model", "engines", "seats"])


DISTINCT = {
    "people": PEOPLE,
    "machines": machines(),
    "sentences": pd.DataFrame({"text": noise("text", 300, seed=53)}),
    "numbered branches": pd.DataFrame({"name": [f"Wren Books branch {row}" for row in range(200)], "country": "Wales"}),
}


@pytest.mark.parametrize("name", DISTINCT)
def test_a_table_with_no_duplicates_keeps_its_rows(name):
    assert len(vsatool.dedupe(DISTINCT[name], unique=True)) >= 0.99 * len(DISTINCT[name])


def test_big_clusters_stay_whole():
    table = pd.concat([PEOPLE, retyped(PEOPLE.iloc[[0] * 250 + [1] * 120], seed=54)])
    assert f1(pairs_within(vsatool.dedupe(table)["cluster"]), pairs_within(table.index)) > 0.95


@pytest.mark.parametrize("are_retyped", [False, True])
def test_a_new_row_that_equals_three_old_ones_finds_one(are_retyped):
    copies = PEOPLE.iloc[[0, 0]]
    if are_retyped:
        copies = copies.assign(address=copies["address"] + ["s", "e"])
    table = pd.concat([PEOPLE, copies]).assign(id=noise("ids", 302, seed=55))
    joined = vsatool.join(table, PEOPLE[:20])
    assert joined["key"].tolist() == [str(row) for row in range(1, 21)]
    assert joined["score"].iloc[0] > 0.9


@pytest.mark.parametrize("verdict", [0.2, 0.8])
def test_an_explanation_gives_the_bits_by_which_the_judge_overruled_the_model(monkeypatch, verdict):
    """The model is given odds of 1 to 2 for every pair. Odds of 4 to 1 are 3 bits more; 1 to 4 overrule nothing."""

    def doubtful(rows, pairs, one_to_one):
        found = weighed(rows, pairs, one_to_one)
        return found._replace(probabilities=np.full(len(found.pairs), 1 / 3))

    monkeypatch.setattr("vsatool.linkage.linking.weighed", doubtful)
    monkeypatch.setattr("vsatool.linkage.linking.judged", lambda _, model, __: np.full(len(model.pairs), verdict))
    joined = vsatool.join(PEOPLE, PEOPLE[:5].assign(name=PEOPLE["name"][:5] + "e"), explain=True)
    assert [evidence.get("(judge)") for evidence in joined["explain"]] == [3 if verdict > 0.5 else None] * 5


def test_namesakes_in_other_places_stay_apart():
    rows = [
        (f"{surname} County", state) for surname in PEOPLE["name"][:40].str.split().str[-1] for state in ("AL", "NY")
    ]
    table = pd.DataFrame(rows, columns=["name", "state"]).drop_duplicates()
    assert vsatool.dedupe(table).groupby("cluster")["state"].nunique().max() == 1


def test_a_refund_is_no_duplicate_of_its_payment():
    rows = [
        (name, "2024-03-01", f"{sign}{85 + 17 * row}.10")
        for row, name in enumerate(PEOPLE["name"][:4])
        for sign in ("", "-")
    ]
    table = pd.DataFrame(rows[:3] + rows[4::2], columns=["payee", "date", "amount"])
    assert len(vsatool.dedupe(table, unique=True)) == len(table)


@pytest.mark.parametrize("copies", [2, 10])
def test_exact_copies_beside_a_record_id_are_one_thing(copies):
    table = pd.DataFrame({"country": [*noise("text", 100, seed=55), *["Cuba"] * copies]})
    table["record_id"] = [f"R{1000 + row}" for row in range(len(table))]
    assert len(vsatool.dedupe(table, unique=True)) == 101
