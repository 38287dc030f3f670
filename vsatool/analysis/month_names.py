"""The names of the months in other languages than English, from the Unicode CLDR by way of babel."""

import unicodedata
from collections import defaultdict
from functools import cache

from vsatool.analysis.tokens import fold

# Croatian is left out: its October is the November of Polish and Czech.
_LOCALES = "de de_AT fr es pt it nl ca ro sv da nb fi et lv lt pl cs sk sl hu tr id ms ru uk bg el he ar hi"
_SHORTEST_NAME = 3

# How the names start. Loading the locales takes a good part of a second, which `Room 2020` must not cost.
_OPENINGS = """
abr ago agu aou apr ara aug avg avr bal bir bre cer cvc cvn cze dec des det dez dic dis dub eki elo
ene eyl feb fev geg gen giu gru haz hei hel huh ian iul iun jaa jae jan jou jui jul jun juu kas kes
kov kve kwi lap led lie lip lis lok lug lut maa mac mae mag mai maj mar may mei mrt mrz nis noi nov
oca oct ogo okt ott out paz pro rij rug sau sep set sie spa srp sty sub syy sze tam tem tou uno vas
vee wrz zar απρ αυγ δεκ ιαν ιου μαι μαρ νοε οκτ σεπ φεβ авг апр бер вер гру дек жов июл июн кві лип
лис лют маи мар мая ное ноя окт сен сеп сер січ тра фев чер юли юни янв яну אוג אוק אפר דצמ יול יונ
ינו מאי מרץ נוב ספט פבר ابر اغس اكت ديس سبت فبر مار ماي نوف ينا يول يون अकट अगस अपर जनव जलई दसब नवब
फरव मरच सतब
"""


def month_named(word: str) -> int | None:
    """The number of the month that has this name, abbreviation or genitive. `word` is folded."""
    word = _unaccented(word)
    opening = word[:_SHORTEST_NAME]
    if opening not in _openings():
        return None
    return months_by_name().get(word)


@cache
def _openings() -> frozenset[str]:
    return frozenset(_OPENINGS.split())


@cache
def months_by_name() -> dict[str, int]:
    """Without the names that mean different months in different languages."""
    meanings = defaultdict(set)
    for locale in _LOCALES.split():
        for name, month in _names_in(locale):
            if len(name) >= _SHORTEST_NAME and name.isalpha():
                meanings[name].add(month)
    return {name: min(months) for name, months in meanings.items() if len(months) == 1}


def _names_in(locale: str) -> list[tuple[str, int]]:
    from babel.dates import get_month_names

    names = []
    for width in ("wide", "abbreviated"):
        for context in ("format", "stand-alone"):
            for month, name in get_month_names(width, context, locale).items():
                folded = fold(name).rstrip(".")
                names.append((_unaccented(folded), month))
                if "ä" in folded:
                    names.append((_unaccented(folded.replace("ä", "ae")), month))
                if locale == "de" and month == 3:
                    names.append(("mrz", month))  # as Windows abbreviates it
    return names


def _unaccented(word: str) -> str:
    characters = unicodedata.normalize("NFD", word.replace("ı", "i"))
    return "".join(character for character in characters if not unicodedata.category(character).startswith("M"))
