"""How right the answers are on real data, through the installed command."""

import re
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import oracles
import pandas as pd
from common import arguments, heading, records, row, unpacked, vsatool
from inference import inference  # noqa: F401
from linkage import linkage  # noqa: F401
from word_tools import word_tools  # noqa: F401

import vsatool as library
from vsatool.records.stored import Records
from vsatool.search.typos import likely_spellings


def by_query(found: list[dict]) -> dict[str, list[dict]]:
    hits = defaultdict(list)
    for hit in found:
        hits[hit["query"]].append(hit)
    return hits


def row_of(hit: dict) -> int:
    """A hit's row, from 0, in a table whose keys are its row numbers."""
    return int(hit["key"]) - 1


def presidents(data: Path, work: Path) -> None:
    store, first = work / "presidents.vsa", Counter()
    for seed in range(8):
        for label, flags in (("vectors", ["--vectors-only"]), ("exact", [])):
            vsatool(
                "index-table",
                data / "tables/presidents.csv",
                "-o",
                store,
                "--key",
                "Name",
                "--seed",
                seed,
                "--force",
                *flags,
            )
            first[label] += records("query", store, "--near", "Born=1800")[0]["key"] == "Fillmore"
    heading("Query", "Result")
    row("`--near Born=1800`", f"Fillmore first at {first['exact']} of 8 seeds (`--vectors-only`: {first['vectors']})")
    for name in ("J. Adams", "T. Roosevelt"):
        row(f"`--like '{name}'`", ", ".join(hit["key"] for hit in records("query", store, "--like", name, "-k", 5)))


def truly_nearest(hits: list[dict], truths: list[np.ndarray]) -> float:
    """The share of each query's true ten nearest rows that the hits hold. Any of a tie will do."""
    bars = [np.sort(truth)[-10] - 1e-9 for truth in truths]
    right = 0
    for hit in hits:
        query = int(hit["query"])
        right += truths[query][row_of(hit)] >= bars[query]
    return right / (10 * len(truths))


def rows(data: Path, work: Path) -> None:
    dims = (256, 1024, 4096)
    heading("Table", "`--near`", "`--like`", *(f"`hamming`, {dim:,} bits" for dim in dims), "`paper`, 1,024 bits")
    for name in ("diamonds", "flights"):
        source, store, batch = unpacked(data / f"tables/{name}.csv.xz", work), work / "rows.vsa", work / "batch.txt"
        table = pd.read_csv(
            source, keep_default_na=False, na_values={n: ["NA"] for n in pd.read_csv(source, nrows=0) if n != "tailnum"}
        )
        numeric = table.select_dtypes("number")
        if "time_hour" in table:
            table["time_hour"] = (pd.to_datetime(table["time_hour"]) - pd.Timestamp(0, tz="UTC")).dt.total_seconds()
        chosen = np.random.default_rng(0).choice(len(table), 50, replace=False)
        truths = [oracles.row_similarities(table, number) for number in chosen]
        batch.write_text("".join(f"{at}\t--like {number + 1}\n" for at, number in enumerate(chosen)))
        by_vectors = []
        for flags in [*(["--dim", dim] for dim in dims), ["--cell-vectors", "paper"]]:
            vsatool("index-table", source, "-o", store, *flags)
            by_vectors.append(truly_nearest(records("query", store, "--batch", batch, "--measure", "hamming"), truths))
        exact = truly_nearest(records("query", store, "--batch", batch), truths)
        asked = [(column, numeric[column].quantile(q) * 1.013) for column in numeric for q in (0, 0.3, 0.9, 1)]
        batch.write_text("".join(f"{at}\t--near {column}={value}\n" for at, (column, value) in enumerate(asked)))
        right = 0
        for at, hits in by_query(records("query", store, "--batch", batch)).items():
            column, value = asked[int(at)]
            gaps = (numeric[column] - value).abs()
            hit_gaps = [gaps[row_of(hit)] for hit in hits]
            right += np.isclose(hit_gaps, gaps.nsmallest(10)).sum()
        row(name, right / (10 * len(asked)), exact, *by_vectors)


def phrases(data: Path, work: Path) -> None:
    abstracts, store = unpacked(data / "corpora/ohsumed.jsonl.xz", work), work / "ohsumed.vsa"
    listed = data / "corpora/mesh-phrases.txt"
    holders, words = oracles.phrase_holders(abstracts, listed.read_text().splitlines())
    vsatool("index-corpus", abstracts, "-o", store)
    found = by_query(records("proximity", store, "--batch", listed, "-k", 50))
    returned = lacking = 0
    for phrase, hits in found.items():
        phrase_words = set(phrase.split())
        for hit in hits:
            returned += hit["key"] in holders[phrase]
            lacking += not phrase_words <= words[hit["key"]]
    wanted = sum(min(len(keys), 50) for keys in holders.values())
    vsatool("index-corpus", abstracts, "-o", work / "compact.vsa", "--vectors-only")
    heading("Holders returned", "Hits that lack a word", "Store, MB", "With `--vectors-only`, MB")
    sizes = (f"{path.stat().st_size / 1e6:.1f}" for path in (store, work / "compact.vsa"))
    row(f"{returned:,} of {wanted:,} ({returned / wanted:.2%})", lacking, *sizes)


def retrieval(data: Path, work: Path) -> None:
    from vsatool.records import expansion

    scores = defaultdict(list)
    for name in ("cranfield", "med", "cacm"):
        folder, store = data / "retrieval" / name, work / "retrieval.vsa"
        vsatool("index-corpus", folder / "docs.jsonl.xz", "-o", store)
        for label, flags in {
            "`query`": ["--plain"],
            "`query`, with quotes and dashes as operators": [],
            "`--expand`": ["--plain", "--expand"],
            "`--measure hamming`": ["--plain", "--measure", "hamming"],
        }.items():
            run = vsatool("query", store, "--batch", folder / "queries.tsv", "-k", 1000, "--format", "trec", *flags)
            scores[label].append(oracles.mean_average_precision(run.stdout, folder / "qrels.txt"))
        expansion.TE_WEIGHT, index, lines = 0, library.open(store), []  # no option does this, so it runs in process
        for query, text in (line.split("\t") for line in (folder / "queries.tsv").read_text().splitlines()):
            hits = index.query(text, plain=True, expand=True, k=1000, show=False)
            lines += [f"{query} Q0 {hit.key} {rank} {-rank} plain" for rank, hit in enumerate(hits)]
        scores["`--expand` without the TE measures"].append(
            oracles.mean_average_precision("\n".join(lines), folder / "qrels.txt")
        )
    heading("Search", "Cranfield", "MED", "CACM", "Mean")
    for label, each in scores.items():
        row(label, *each, f"{np.mean(each):.4f}")


def meaning(data: Path, work: Path) -> None:
    scores = defaultdict(list)
    for name in ("cranfield", "med", "cacm"):
        folder = data / "retrieval" / name
        whole, compact = work / f"{name}-meaning.vsa", work / f"{name}-meaning-only.vsa"
        vsatool("index-corpus", folder / "docs.jsonl.xz", "-o", whole, "--meaning")
        vsatool("index-corpus", folder / "docs.jsonl.xz", "-o", compact, "--meaning", "--vectors-only")
        for label, (store, *flags) in {
            "`query` with no flags": [whole],
            "`query`": [whole, "--plain"],
            "`--expand`": [whole, "--plain", "--expand"],
            "`--measure meaning`": [whole, "--plain", "--measure", "meaning"],
            "Built with `--vectors-only`": [compact, "--plain"],
        }.items():
            run = vsatool("query", store, "--batch", folder / "queries.tsv", "-k", 1000, "--format", "trec", *flags)
            scores[label].append(oracles.mean_average_precision(run.stdout, folder / "qrels.txt"))
    heading("With `--meaning`", "Cranfield", "MED", "CACM", "Mean")
    for label, each in scores.items():
        row(label, *each, f"{np.mean(each):.4f}")


def words(data: Path, work: Path) -> None:
    text, store = unpacked(data / "corpora/wikipedia-12m.txt.xz", work), work / "words.vsa"
    heading("Model", "Synonyms", "WordSim-353", "MEN", "Build, s", "Peak MB")
    builds = {"`build-te`": ["build-te", text], "`build-te --order 3`": ["build-te", text, "--order", "3"]}
    builds |= {
        f"`--model {model}`": ["build-space", text, "--model", model]
        for model in ("ri", "permutation", "beagle", "lsa")
    }
    if (work / "word2vec.bin").exists():  # left by the benchmark
        builds["gensim word2vec, imported"] = ["import", work / "word2vec.bin"]
    for label, command in builds.items():
        built = vsatool(*command, "-o", store, "--force")
        rated = (
            vsatool("compare", store, "--batch", data / "words" / name) for name in ("wordsim-353.tsv", "men-3000.txt")
        )
        rhos = [float(re.search(r"Spearman (\S+)", run.stderr)[1]) for run in rated]
        cost = (f"{built.seconds:.0f}", f"{built.megabytes:,.0f}") if command[0] != "import" else ("", "")
        row(label, records("toefl", store, data / "words/synonyms-wordnet.csv")[0]["accuracy"], *rhos, *cost)
    store.unlink()


def febrl_person(record_id: str) -> str:
    """The number that rec-12-org and rec-12-dup-0 share."""
    return record_id.split("-")[1]


def matching(data: Path, work: Path) -> None:
    store, tables = work / "match.vsa", data / "tables"
    heading("Task", "Rows", "Best match is right")
    vsatool("index-table", tables / "febrl-a.csv", "-o", store, "--key", "rec_id")
    hits = records("match", store, tables / "febrl-b.csv", "-k", 1)
    same_person = 0
    for hit in hits:
        same_person += febrl_person(hit["key"]) == febrl_person(hit["query_fields"]["rec_id"])
    row("FEBRL, b to a", 5000, same_person / 5000)
    vsatool("index-table", tables / "fodors-zagats.csv", "-o", store, "--key", "unique_id")
    pairs = [(hit["query_fields"]["unique_id"], hit["key"]) for hit in records("match", store, "-k", 1)]
    times = Counter(own for own, _ in pairs)
    right = [own == found for own, found in pairs if times[own] > 1]
    row("Fodors-Zagats, rows that have a duplicate", len(right), sum(right) / len(right))
    wrong, correct = zip(*map(str.split, (data / "words/misspellings.tsv").read_text().splitlines()), strict=True)
    (work / "wrong.csv").write_text("\n".join(["word", *wrong]))
    vsatool("index-table", data / "words/spelling-words.csv", "-o", store, "--key", "word")
    hits = records("match", store, work / "wrong.csv", "-k", 1)
    corrected = 0
    for hit in hits:
        line = int(hit["query"]) - 1
        corrected += hit["key"] == correct[line]
    row("Misspellings", len(wrong), corrected / len(wrong))


def typos(data: Path, work: Path) -> None:
    """The ranking of spellings was chosen on the odd lines, so the even ones are its test."""
    pairs = [line.split() for line in (data / "words/misspellings.tsv").read_text().splitlines()]
    _header, *words = (data / "words/spelling-words.csv").read_text().splitlines()
    (work / "spellings.txt").write_text("\n".join(words))
    vsatool("index-corpus", work / "spellings.txt", "-o", work / "spellings.vsa", "--unit", "line")
    index = library.open(work / "spellings.vsa")
    word_index = Records(index.store).text_fields()[0].index
    heading("Misspellings", "First tried", "In the first three tried", "In the first three hits")
    for label, half in (("Odd lines", pairs[::2]), ("Even lines", pairs[1::2])):
        (work / "wrong.txt").write_text("\n".join(f"{wrong}\t{wrong}" for wrong, _ in half))
        hits = by_query(records("query", index.store.path, "--fuzzy", "--batch", work / "wrong.txt", "-k", 3))
        outcomes = []
        for wrong, right in half:
            tried = [spelling for spelling in likely_spellings(wrong, [word_index]) if spelling != wrong]
            found = [words[row_of(hit)] for hit in hits[wrong]]
            outcomes.append([right in tried[:1], right in tried[:3], right in found])
        row(label, *np.mean(outcomes, axis=0).tolist())


if __name__ == "__main__":
    parts = ["presidents", "rows", "phrases", "retrieval", "meaning", "words", "word_tools", "matching", "linkage"]
    given = arguments(__doc__, [*parts, "typos", "inference"])
    for part in given.only:
        globals()[part](given.data, given.work)
