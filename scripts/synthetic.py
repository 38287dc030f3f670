"""Larger inputs for the benchmarks, made from the real ones with fixed seeds."""

import csv
import json
import random
import re
import string
from collections import Counter
from datetime import date, timedelta
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd


def repeated_records(source: Path, target: Path, times: int) -> Path:
    if not target.exists():
        records = [json.loads(line) for line in source.open(encoding="utf-8")]
        with target.open("w", encoding="utf-8") as out:
            for copy in range(times):
                out.writelines(json.dumps({**record, "id": f"{copy}-{record['id']}"}) + "\n" for record in records)
    return target


def repeated_rows(source: Path, target: Path, times: int) -> Path:
    if not target.exists():
        header, _, rows = source.read_bytes().partition(b"\n")
        target.write_bytes(header + b"\n" + rows * times)
    return target


def grown_text(source: Path, target: Path, times: int) -> Path:
    """Copies of a text in which the vocabulary goes on growing; mere repeats would add no new pairs.

    Each copy swaps every word but the 100 commonest for another of about its frequency, and respells enough rare words
    that the vocabulary follows Heaps' law with the exponent that the text shows between its half and its whole.
    """
    if target.exists():
        return target
    text = source.read_text(encoding="utf-8").lower()
    pieces = re.split(r"(\w+)", text)
    ranked = [word for word, _ in Counter(pieces[1::2]).most_common()]
    first_half_words = set(pieces[1 : len(pieces) // 2 : 2])
    exponent = np.log2(len(ranked) / len(first_half_words))
    rank = {word: number for number, word in enumerate(ranked)}
    ids = np.array([rank[word] for word in pieces[1::2]])
    generator = np.random.default_rng(0)
    with target.open("w", encoding="utf-8") as out:
        out.write(text)
        for copy in range(1, times):
            keys = np.arange(len(ranked), dtype=float)
            keys[100:] *= generator.uniform(1, 1.5, len(keys) - 100)
            words = np.array(ranked, object)[np.argsort(keys)]
            new = int(len(ranked) * ((copy + 1) ** exponent - copy**exponent))
            rare = generator.choice(np.arange(len(ranked) // 10, len(ranked)), new, replace=False)
            words[rare] += "q" + string.ascii_lowercase[copy % 26]
            pieces[1::2] = words[ids].tolist()
            out.write("".join(pieces))
    return target


def retyped_people(source: Path, clean: Path, dirty: Path, count: int) -> None:
    """People recombined from a table's columns, and the same people with typos, blanks and swaps. `id` is the truth."""
    chance = random.Random(0)
    header, *rows = csv.reader(source.open(encoding="utf-8"), skipinitialspace=True)
    columns = list(zip(*rows, strict=True))[1:]
    people = []
    for _ in range(count):
        people.append([chance.choice(column) for column in columns])

    retyped = partial(_retyped, chance)
    for path, change, order in ((clean, str, range(count)), (dirty, retyped, chance.sample(range(count), count))):
        with path.open("w", newline="", encoding="utf-8") as out:
            writer = csv.writer(out)
            writer.writerow(["id", *header[1:]])
            for number in order:
                writer.writerow([f"p{number}", *map(change, people[number])])


def _retyped(chance: random.Random, cell: str) -> str:
    at, luck, letter = chance.randrange(len(cell) + 1), chance.random(), chance.choice(cell + "e")
    if luck < 0.15:
        return ""
    if luck < 0.5:
        original = cell[at : at + 1]
        typo = chance.choice([letter, "", letter + original])  # replaced, dropped or inserted
        return cell[:at] + typo + cell[at + 1 :]
    return " ".join(reversed(cell.split())) if luck < 0.55 else cell


def invented_people(source: Path, count: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """People, and the same people retyped. Names follow a power law, so more people have more distinct names.

    The commonest names are those of a table with FEBRL's columns, and the others are spliced from two of them.
    """
    chance = random.Random(0)
    table = pd.read_csv(source, dtype=str, skipinitialspace=True)
    real = {column: table[column].value_counts().index.tolist() for column in table}

    @cache
    def ranked_name(column: str, rank: int) -> str:
        if rank < len(real[column]):
            return real[column][rank]
        head, tail = chance.choices(real[column], k=2)
        return head[: len(head) // 2 + 1] + tail[len(tail) // 2 :]

    def name(column: str, usual_rank: int) -> str:
        return ranked_name(column, int(usual_rank * (chance.paretovariate(1) - 1)))

    people = []
    for _ in range(count):
        street = f"{chance.randint(1, 200)} {name('address_1', 2000)}"
        born = date(1930, 1, 1) + timedelta(chance.randrange(80 * 365))
        phone = f"0{chance.randint(200, 999)} {chance.randrange(10**6):06}"
        people.append([name("given_name", 100), name("surname", 2000), street, name("suburb", 300), str(born), phone])
    retyped = [[_retyped(chance, cell) for cell in person] for person in people]
    columns = ["first_name", "surname", "street", "town", "born", "phone"]
    return pd.DataFrame(people, columns=columns), pd.DataFrame(retyped, columns=columns)


def small_files(source: Path, folder: Path, count: int) -> Path:
    """Files of about 100 words each, cut from a text, in a hundred folders."""
    if not folder.exists():
        words = source.read_text(encoding="utf-8").split()
        for number in range(count):
            path = folder / f"{number % 100:02}" / f"{number}.txt"
            path.parent.mkdir(parents=True, exist_ok=True)
            start = number * 100 % (len(words) - 100)
            path.write_text(" ".join(words[start : start + 100]), encoding="utf-8")
    return folder
