"""The tools that people would use instead, each as a whole program: peers.py NAME ARGUMENT..."""

import json
import sys


def tantivy_index(documents: str, folder: str) -> None:
    import os
    import shutil

    import tantivy

    shutil.rmtree(folder, ignore_errors=True)
    os.mkdir(folder)
    schema = tantivy.SchemaBuilder()
    schema.add_text_field("id", stored=True, tokenizer_name="raw")
    schema.add_text_field("text", stored=True, index_option="position")
    writer = tantivy.Index(schema.build(), path=folder).writer(512_000_000, 2)
    with open(documents, encoding="utf-8") as lines:
        for line in lines:
            writer.add_json(line)
    writer.commit()
    writer.wait_merging_threads()


def word2vec(text: str, vectors: str) -> None:
    """From lists in memory, which was no slower than `corpus_file`. gensim reads 10,000 words of a list at most."""
    import re

    from gensim.models import Word2Vec

    with open(text, encoding="utf-8") as lines:
        documents = [re.findall(r"\w+", line.lower()) for line in lines]
    pieces = [words[at : at + 10_000] for words in documents for at in range(0, len(words), 10_000)]
    Word2Vec(pieces, workers=2).wv.save_word2vec_format(vectors, binary=True)


def read_csv(table: str) -> None:
    import pandas as pd

    pd.read_csv(table)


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


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
