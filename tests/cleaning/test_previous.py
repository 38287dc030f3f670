from pathlib import Path

import pandas as pd
import pytest
from linkage.people import pairs_within, people, retyped

import vsatool

PEOPLE = people(90, seed=91)
OLD = pd.concat([PEOPLE[:60], retyped(PEOPLE[:30], 92).set_axis(range(100, 130))])
NEW = pd.concat([PEOPLE[60:], retyped(PEOPLE[50:70], 93).set_axis(range(250, 270))])  # 250 is person 50


def notes(result):
    return result.attrs["summary"]["notes"]


@pytest.fixture(params=[2000, 0], ids=["whole", "only neighbours"])
def either_scope(request, monkeypatch):
    monkeypatch.setattr("vsatool.cleaning.previous._LEAST_LINKED", request.param)


@pytest.mark.parametrize("seed", range(3))
def test_old_rows_keep_their_ids_and_new_ones_find_theirs(either_scope, seed):
    before = vsatool.dedupe(OLD)
    kept = OLD.drop(range(5))
    after = vsatool.dedupe(pd.concat([kept, NEW]).sample(frac=1, random_state=seed), previous=before)
    assert after.cluster[kept.index].equals(before.cluster[kept.index])
    assert list(after.cluster[range(250, 270)]) == list(after.cluster[range(50, 70)])
    assert after.cluster[range(60, 90)].nunique() == 30
    assert not after.cluster[range(60, 90)].isin(before.cluster).any()
    assert after.attrs["summary"]["previous"] == {"kept": 85, "new": 50, "gone": 5}
    assert not notes(after)


def test_the_id_of_a_cluster_that_has_gone_is_never_used_again():
    result = vsatool.dedupe(PEOPLE[:20])
    used = set(result.cluster)
    for night in range(20, 26):
        result = vsatool.dedupe(PEOPLE[:19], previous=result)
        result = vsatool.dedupe(PEOPLE.iloc[[*range(19), night]], previous=result)
        assert result.cluster[night] not in used
        used.add(result.cluster[night])


@pytest.mark.parametrize("form", ["%m/%d/%Y", "%d.%m.%Y", "%m/%d/%y"])
def test_a_spreadsheet_may_have_respelt_the_dates(form):
    before = vsatool.dedupe(PEOPLE)
    saved = before.assign(born=pd.to_datetime(before.born).dt.strftime(form))
    assert vsatool.dedupe(PEOPLE, previous=saved).attrs["summary"]["previous"]["kept"] == len(PEOPLE)


def test_an_edited_row_keeps_its_id():
    before = vsatool.dedupe(OLD)
    edited = pd.concat([retyped(PEOPLE[40:41], 94).set_axis([40]), OLD.drop(40)])
    assert vsatool.dedupe(edited, previous=before).cluster[40] == before.cluster[40]


def test_old_clusters_stay_as_they_were_whatever_the_model_thinks(either_scope):
    table = pd.concat([OLD, PEOPLE[:1].set_axis([300])])
    before = vsatool.dedupe(table).assign(cluster=[f"k{row // 3}" for row in range(len(table))])
    after = vsatool.dedupe(pd.concat([table, PEOPLE[80:]]), previous=before)
    assert after.cluster[table.index].equals(before.cluster)


def test_a_new_row_can_unite_two_clusters_and_that_is_reported():
    before = vsatool.dedupe(OLD)
    before.loc[100, "cluster"] = "apart"
    after = vsatool.dedupe(pd.concat([OLD, PEOPLE[:1].set_axis([300])]), previous=before)
    assert set(after.cluster[[0, 100, 300]]) == {"1"}
    assert notes(after) == ["cluster apart merged into cluster 1"]


def test_answers_merge_and_split(either_scope):
    before = vsatool.dedupe(OLD)
    Path("r.csv").write_text("same,row_a,row_b\nno,1,61\nyes,2,41\n")
    after = vsatool.dedupe(OLD, previous=before, review="r.csv", ask=0)
    assert pairs_within(after.cluster) ^ pairs_within(before.cluster) == {(0, 60), (1, 40), (40, 61)}
    assert after.cluster[40] == "2"
    assert sorted(note.split()[2] for note in notes(after)) == ["merged", "split,"]
    assert vsatool.dedupe(OLD, previous=after).cluster.equals(after.cluster)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "json", "jsonl", "xlsx", "parquet"])
def test_a_nightly_run_replaces_its_own_output(cli, suffix):
    table = OLD.assign(score="1.50", note="=A1")
    line = f"dedupe t.csv --previous ids.{suffix} -o ids.{suffix}"
    table.assign(id=range(1, 91)).to_csv("t.csv", index=False)
    cli(line)
    table[:0:-1].assign(id=range(1, 90)).to_csv("t.csv", index=False)
    assert "previous: 89 kept, 0 new, 1 gone" in cli(line).err
    ids = vsatool.dedupe("t.csv", previous=f"ids.{suffix}").cluster
    assert list(ids) == list(vsatool.dedupe(OLD).cluster[:0:-1])


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (OLD[:0], "--previous ids.csv"),
        (OLD[:30], "--previous ids.csv"),
        (PEOPLE[70:], "--previous ids.csv"),
        (OLD, "--previous ids.csv --merge"),
        (OLD, "--previous missing.csv"),
        (OLD, "--previous t.csv"),
    ],
)
def test_a_run_that_would_lose_the_ids_is_refused(cli, table, options):
    OLD.to_csv("t.csv", index=False)
    cli("dedupe t.csv -o ids.csv")
    before = Path("ids.csv").read_bytes()
    table.to_csv("t.csv", index=False)
    cli(f"dedupe t.csv {options} -o ids.csv", 2)
    assert Path("ids.csv").read_bytes() == before


def test_an_ignored_column_does_not_keep_a_row_from_being_found_again():
    january, february = OLD.assign(Exported="2026-01-31"), OLD[::-1].assign(Exported="2026-02-28")
    Path("r.csv").write_text("same,row_a,row_b\nno,2,62\n")
    before = vsatool.dedupe(january, ignore="exported", review="r.csv", ask=0)
    after = vsatool.dedupe(february, ignore="exported", review="r.csv", ask=0, previous=before)
    assert after.cluster[OLD.index].equals(before.cluster)
    assert after.attrs["summary"]["previous"] == {"kept": 90, "new": 0, "gone": 0}
    assert after.attrs["summary"]["review"]["answered"] == 1
    with pytest.raises(vsatool.VsaError, match="ignore"):
        vsatool.dedupe(february, previous=before)
