"""The tools that people would use instead, each as a whole program: peers.py NAME ARGUMENT..."""

import json
import sys


def tantivy_index(documents: str, folder: str, tokenizer: str = "default") -> None:
    import os
    import shutil

    import tantivy

    shutil.rmtree(folder, ignore_errors=True)
    os.mkdir(folder)
    schema = tantivy.SchemaBuilder()
    schema.add_text_field("id", stored=True, tokenizer_name="raw")
    schema.add_text_field("text", stored=True, tokenizer_name=tokenizer, index_option="position")
    writer = tantivy.Index(schema.build(), path=folder).writer(512_000_000, 2)
    with open(documents, encoding="utf-8") as lines:
        for line in lines:
            writer.add_json(line)
    writer.commit()
    writer.wait_merging_threads()


def tantivy_queries(folder: str, queries: str) -> None:
    """Ten hits for each line, with their ids and snippets."""
    import tantivy

    index = tantivy.Index.open(folder)
    searcher = index.searcher()
    with open(queries, encoding="utf-8") as lines:
        for line in map(str.strip, lines):
            query = index.parse_query(line, ["text"])
            snippets = tantivy.SnippetGenerator.create(searcher, query, index.schema, "text")
            for score, address in searcher.search(query, 10, count=False).hits:
                document = searcher.doc(address)
                snippet = snippets.snippet_from_doc(document).fragment()
                sys.stdout.write(f"{line}\t{document['id'][0]}\t{score}\t{snippet}\n")


def word2vec(tokenized: str, vectors: str) -> None:
    """From a file of words with spaces between them, which gensim reads without the GIL."""
    from gensim.models import Word2Vec

    Word2Vec(corpus_file=tokenized, workers=2).wv.save_word2vec_format(vectors, binary=True)


def read_csv(table: str) -> None:
    import pandas as pd

    pd.read_csv(table)


def read_excel(book: str) -> None:
    import pandas as pd

    pd.read_excel(book, engine="calamine")


def fts5_index(documents: str, database: str) -> None:
    import sqlite3

    with sqlite3.connect(database) as connection, open(documents, encoding="utf-8") as lines:
        connection.executescript("drop table if exists docs; create virtual table docs using fts5(id unindexed, text)")
        connection.executemany("insert into docs values (:id, :text)", map(json.loads, lines))
        connection.execute("insert into docs(docs) values ('optimize')")


def fts5_phrases(database: str, phrases: str) -> None:
    import sqlite3

    connection = sqlite3.connect(database)
    search = "select id, rank, snippet(docs, 1, '', '', '…', 12) from docs where docs match ? order by rank limit 50"
    with open(phrases, encoding="utf-8") as lines:
        for phrase in map(str.strip, lines):
            hits = connection.execute(search, [f'"{phrase}"'])
            sys.stdout.write("".join(f"{phrase}\t{key}\t{score}\t{snippet}\n" for key, score, snippet in hits))


def tfidf_match(clean: str, dirty: str) -> None:
    """Prints each dirty row's id and its best match's. The first column is the id, and is not compared."""
    import csv
    from concurrent.futures import ThreadPoolExecutor

    import numpy as np
    from sklearn.feature_extraction.text import TfidfVectorizer

    tables = []
    for path in (clean, dirty):
        with open(path, encoding="utf-8") as file:
            tables.append(list(csv.reader(file))[1:])
    vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), dtype=np.float32)
    known = vectorizer.fit_transform(" ".join(row[1:]) for row in tables[0])
    asked = vectorizer.transform(" ".join(row[1:]) for row in tables[1])

    def best(start: int) -> list[int]:
        return (known @ asked[start : start + 64].T.toarray()).argmax(axis=0).tolist()

    with ThreadPoolExecutor(2) as pool:
        found = [row for rows in pool.map(best, range(0, len(tables[1]), 64)) for row in rows]
    clean_rows, dirty_rows = tables
    for row, match in zip(dirty_rows, found, strict=True):
        sys.stdout.write(f"{row[0]}\t{clean_rows[match][0]}\n")


def splink_people(table: str) -> None:
    """Prints `id,cluster`. The rules, comparisons and training are those that Splink's docs choose for this table."""
    import duckdb
    from splink import DuckDBAPI, Linker, SettingsCreator, block_on
    from splink import comparison_library as compare

    def start(column: str, length: int) -> str:
        return f"substr({column}, 1, {length})"

    first, last, postcode = "first_name", "surname", "postcode_fake"
    blocks = [(start(first, 3), start(last, 4)), (start(first, 2), start(last, 2), start("dob", 4))]
    blocks += [("dob", column) for column in (first, last, "birth_place", start(postcode, 3))]
    blocks += [(place, name) for place in (postcode, start(postcode, 3)) for name in (first, last)]
    comparisons = [
        compare.ForenameSurnameComparison(first, last, forename_surname_concat_col_name="full_name"),
        compare.DateOfBirthComparison("dob", input_is_string=True),
        compare.PostcodeComparison(postcode),
    ]
    for column in ("birth_place", "occupation"):
        comparisons.append(compare.ExactMatch(column).configure(term_frequency_adjustments=True))
    settings = SettingsCreator(
        "dedupe_only", comparisons, [block_on(*block) for block in blocks], unique_id_column_name="id"
    )

    database = duckdb.connect(config={"threads": 2})
    people = database.read_csv(table, dtype={"dob": "varchar"})
    people.project(f"*, {first} || ' ' || {last} as full_name").create("people")
    linker = Linker(DuckDBAPI(database).register("people"), settings)
    sure = [(first, last, "dob"), (start(first, 2), last, start(postcode, 2)), ("dob", postcode)]
    linker.training.estimate_probability_two_random_records_match([block_on(*block) for block in sure], recall=0.6)
    linker.training.estimate_u_using_random_sampling(max_pairs=5e6)
    for block in (block_on(first, last), block_on("dob")):
        linker.training.estimate_parameters_using_expectation_maximisation(
            block, estimate_without_term_frequencies=True
        )
    links = linker.inference.predict(threshold_match_probability=0.5)
    clusters = linker.clustering.cluster_pairwise_predictions_at_threshold(links, threshold_match_probability=0.95)
    rows = database.sql(f"select id, cluster_id from {clusters.physical_name} order by id").fetchall()
    sys.stdout.writelines(f"{row},{cluster}\n" for row, cluster in rows)


def splink_transactions(sent: str, received: str) -> None:
    """Prints each received row's id and its likeliest partner's, from a probability of 0.5.

    The model is the one that Splink's docs choose for these tables, less a blocking rule that reads the true answer.
    """
    import duckdb
    from splink import DuckDBAPI, Linker, SettingsCreator, block_on
    from splink import comparison_level_library as level
    from splink import comparison_library as compare

    date = "transaction_date"
    blocks = [block_on("substr(memo, 1, 9)")]
    for days in (0, 15):
        same_month = f"strftime(l.{date} + {days}, '%Y%m') = strftime(r.{date}, '%Y%m')"
        similar = "l.amount / r.amount > 0.7 and l.amount / r.amount < 1.3"
        blocks.append(f"{same_month} and substr(l.memo, 1, 3) = substr(r.memo, 1, 3) and {similar}")
    for extra, days in ((0, 0), (1, 4)):
        same_week = f"yearweek(l.{date} + {days}) = yearweek(r.{date})"
        blocks.append(f"{same_week} and round(l.amount / 2) = round((r.amount + {extra}) / 2)")
    amounts = [level.PercentageDifferenceLevel("amount", share) for share in (0.01, 0.03, 0.1, 0.3)]
    delays = [level.CustomLevel(f"{date}_r - {date}_l between 0 and {days}") for days in (1, 4, 10, 30)]
    amount_levels = [level.NullLevel("amount"), level.ExactMatchLevel("amount"), *amounts, level.ElseLevel()]
    comparisons = [
        compare.CustomComparison(amount_levels, "amount"),
        compare.CustomComparison([level.NullLevel(date), *delays, level.ElseLevel()], date),
        compare.LevenshteinAtThresholds("memo", [2, 6, 10]),
    ]

    database = duckdb.connect(config={"threads": 2})
    backend, tables = DuckDBAPI(database), []
    for name, path in (("a", sent), ("b", received)):
        database.read_csv(path).create(name)
        tables.append(backend.register(name))
    prior = 1 / len(database.table("a"))
    settings = SettingsCreator(
        "link_only", comparisons, blocks, probability_two_random_records_match=prior, unique_id_column_name="id"
    )
    linker = Linker(tables, settings)
    linker.training.estimate_u_using_random_sampling(max_pairs=1e6)
    for column in ("memo", "amount"):
        linker.training.estimate_parameters_using_expectation_maximisation(block_on(column))
    links = linker.inference.predict(threshold_match_probability=0.5)
    best = database.sql(f"select id_r, arg_max(id_l, match_weight) from {links.physical_name} group by id_r")
    sys.stdout.writelines(f"{row},{partner}\n" for row, partner in best.fetchall())


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
