"""Invented people, and the slips made in retyping them."""

import random
import string
from itertools import combinations

import pandas as pd


def _word(chance, syllables):
    return "".join(chance.choice("bdfghklmnprstvw") + chance.choice("aeiou") for _ in range(syllables)).title()


def people(count, seed):
    """Names, streets and towns repeat, so that there are look-alikes."""
    chance = random.Random(seed)
    firsts, lasts, streets, towns = ([_word(chance, 3) for _ in range(size)] for size in (60, 200, 80, 15))
    rows = [
        {
            "name": f"{chance.choice(firsts)} {chance.choice(lasts)}",
            "address": f"{chance.randint(1, 99)} {chance.choice(streets)} Road",
            "town": chance.choice(towns),
            "born": f"{chance.randint(1940, 2005)}-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}",
        }
        for _ in range(count)
    ]
    return pd.DataFrame(rows)


def retyped(frame, seed):
    chance = random.Random(seed)

    def slip(cell):
        luck = chance.random()
        if luck < 0.08:
            return ""
        if luck < 0.4 and not cell[:4].isdigit():
            at = chance.randrange(len(cell))
            return cell[:at] + chance.choice(string.ascii_lowercase) + cell[at + 1 :]
        return cell

    return frame.map(slip)


def noise(kind, count, seed):
    chance = random.Random(seed)
    words = [_word(random.Random(number), 2) for number in range(300)]
    makers = {
        "ids": lambda: f"{chance.getrandbits(40):010x}",
        "constant": lambda: "active",
        "text": lambda: " ".join(chance.choices(words, k=6)),
    }
    return [makers[kind]() for _ in range(count)]


def pairs_within(labels):
    groups = pd.Series(range(len(labels))).groupby(list(labels))
    return {pair for _, rows in groups for pair in combinations(rows, 2)}


def f1(found, true):
    return 2 * len(found & true) / (len(found) + len(true))
