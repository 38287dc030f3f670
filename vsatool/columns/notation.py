"""What the letters around a column's numbers mean, told from all its shapes together and from its name."""

import math
import re
from collections import Counter
from collections.abc import Collection
from typing import Any

from vsatool.analysis.currencies import DOLLARS, HOMONYMS, HUNDREDTHS, is_currency, may_be_rupees, meanings_of
from vsatool.analysis.numbers import BOUNDS
from vsatool.analysis.quantities import CREDITS, DEBITS, LEADING_SIDE, MULTIPLIERS, split_quantity
from vsatool.analysis.units import common_unit, conversion, meant_as_typed
from vsatool.columns.profile import NUMBER, ZERO, Profile
from vsatool.core.errors import shown

_LETTER_CLUES = {"A": "current", "C": "temperature", "F": "temperature"}
_FLAG = r"[bcdefprsu]|b[dpu]|d[epu]|ep|bde|bdu|bep|dep"  # as statistical offices use
_NO_UNIT = (
    r"(?i)(?-i:St)|nd|rd|th|[ap]\.?m|ad|bce?|ce|ave|road|street|jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?"
    r"|aug(ust)?|sept?(ember)?|oct(ober)?|nov(ember)?|dec(ember)?"
)
_SIDES_OF_MONEY = {"C": "D", "H": "S"}  # a credit and a debit, which elsewhere are units
_RACE_DISTANCE = r"\d+00 ?m|(?:5|10|15|21|42) ?K"
_DENOMINATORS = {2, 3, 4, 8, 16, 32, 64}
_SCREENS = {"2k", "4k", "5k", "8k"}


class Notation:
    """Each step takes the suffixes that it can read, and leaves the others to the next."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._says = profile.header.says
        self._unit = ""
        self._conversions: dict[str, tuple[float, float]] = {}  # a factor and an offset for each suffix
        self._signs: Counter[str] = Counter()  # rows by currency, as it is written
        self._rows: Counter[str] = Counter()  # by suffix, of the cells that are no numbers by themselves
        self._attached: set[str] = set()  # the suffixes that touch their numbers
        self.guesses: list[str] = []  # for the user
        self._count_shapes()
        self._read_sides()
        if self._suffixes and not self._read_by_company() and not self._are_codes():
            self._read_suffixes()
        self._has_fractions = _are_fractions(profile)
        if self._has_fractions:
            self.guesses.append("cells like 3/4 were read as fractions")

    @property
    def rows(self) -> int:
        """How many rows are numbers only by this notation."""
        shapes = self._profile.shapes
        fractions = shapes["1/1"] + shapes["1 1/1"] if self._has_fractions else 0
        return fractions + sum(self._rows[suffix] for suffix in ("", *self._conversions))

    def column_fields(self) -> dict[str, Any]:
        """The fields of a `NumberColumn` that say how its cells are written."""
        codes = {sign: _code_among(sign, self._signs) for sign in self._signs}
        rows_by_code: Counter[str] = Counter()
        for sign, code in codes.items():
            rows_by_code[code] += self._signs[sign]
        rows_by_code["%"] = sum(rows for shape, rows in self._profile.shapes.items() if "%" in shape)
        commonest = max(rows_by_code, key=rows_by_code.__getitem__)
        others = tuple(sign for sign in codes if codes[sign] != commonest)
        if others:
            listed = ", ".join(others)
            self.guesses.append(f"currencies are not converted, so only amounts in {commonest} count, not {listed}")
        if bounds := [shape for shape in self._profile.shapes if shape.startswith(BOUNDS)]:
            example = next((cell for cell in self._profile.sample if cell.startswith(BOUNDS)), bounds[0])
            self.guesses.append(f"a cell like {shown(example)} was read as its number, or just beyond it after < or >")
        return {
            "unit": self._unit,
            "conversions": dict(sorted(self._conversions.items())),
            "currencies": tuple(sign for sign in codes if sign not in others),
            "other_currencies": others,
            "has_percentages": rows_by_code["%"] > 0,
            "has_bounds": bool(bounds),
            "has_common_fractions": self._has_fractions,
        }

    @property
    def _suffixes(self) -> list[str]:
        """The suffixes that have no meaning yet, the commonest first."""
        return [suffix for suffix, _ in self._rows.most_common() if suffix and suffix not in self._conversions]

    @property
    def _are_amounts(self) -> bool:
        return bool(self._signs) or self._says("amount", "count")

    def _multiply(self, suffix: str, factor: float) -> None:
        self._conversions[suffix] = (factor, 0.0)
        if abs(factor) != 1:
            self.guesses.append(f"{suffix} was read as {factor:,.15g}")

    def _count_shapes(self) -> None:
        profile = self._profile
        for shape, rows in sorted(profile.shapes.items()):
            quantity = split_quantity(shape)
            is_code = LEADING_SIDE.match(shape) and not (profile.has_fractions or self._says("amount"))
            if quantity is None or is_code or (quantity.currency and not self._is_currency(quantity.currency)):
                continue
            multiplier, _, last_word = quantity.suffix.rpartition(" ")
            if quantity.currency:
                self._signs[quantity.currency] += rows
            elif self._is_currency(last_word):
                self._signs[last_word] += rows
                self._conversions[quantity.suffix] = (MULTIPLIERS.get(multiplier.lower(), 1.0), 0.0)
            if shape not in profile.number_shapes:
                self._rows[quantity.suffix] += rows
                if not quantity.is_spaced:
                    self._attached.add(quantity.suffix)
        for suffix, signs in HUNDREDTHS.items():
            if f"1{suffix}" in profile.shapes and self._signs.keys() & set(signs):
                self._multiply(suffix, 0.01)

    def _is_currency(self, text: str) -> bool:
        if text in HOMONYMS and not self._says("amount"):
            return False
        if re.fullmatch("[A-Z]{3}", text) and self._says("lettered-code"):
            return False
        return is_currency(text)

    def _read_sides(self) -> None:
        """A debit is negative. So is a credit where only credits are marked, as on a card's statement.

        Cr means crores beside another multiplier, such as lakh, or on every amount of a column that is no ledger's.
        """
        suffixes = set(self._suffixes)
        credits, debits = [*CREDITS], [*DEBITS]
        if self._signs or self._says("amount"):
            debits += suffixes & {"OD"}  # overdrawn
            for credit, debit in _SIDES_OF_MONEY.items():
                if suffixes == {credit, debit}:
                    credits, debits = [credit], [debit]
        marks = suffixes.intersection(credits + debits)
        negative = sorted(suffixes.intersection(debits))
        may_be_crores = not negative and "CR" not in marks and may_be_rupees(self._signs)
        has_multipliers = any(suffix.lower() in MULTIPLIERS for suffix in suffixes - marks)
        is_card_statement = not negative and self._profile.without_unit > 0
        is_rounded = bool(self._signs) and not self._all_have_cents()
        is_ledger = is_card_statement or (self._says("ledger") and not is_rounded)
        if not marks or (may_be_crores and (has_multipliers or not is_ledger)):
            return
        if is_card_statement and may_be_crores and not self._all_have_cents():
            for mark in marks:  # which leaves them as odd cells
                del self._rows[mark]
            return
        sign = -1.0 if is_card_statement else 1.0
        self._conversions |= dict.fromkeys(credits, (sign, 0.0)) | dict.fromkeys(debits, (-sign, 0.0))
        if negative or is_card_statement:
            self.guesses.append(f"amounts marked {' or '.join(negative or sorted(marks))} were read as negative")
        else:
            self.guesses.append(f"{min(marks)} was read as a credit; for crores, write crore")

    def _all_have_cents(self) -> bool:
        amounts = [cell for cell in (*self._profile.first_cells, *self._profile.sample) if re.search(r"\d", cell)]
        return all(re.search(r"[.,]\d\d\D*$", amount) for amount in amounts)

    def _read_by_company(self) -> bool:
        """Reads letters whose meaning only the others beside them show. False if there are none."""
        if self._are_amounts:
            return False
        suffixes = set(self._suffixes)
        are_races = all(re.fullmatch(_RACE_DISTANCE, cell) for cell in self._profile.written_cells)
        may_be_bytes = suffixes & set("KM") or self._profile.rows[ZERO] or self._says("storage")  # unlike 4G and 5G
        if "G" in suffixes and may_be_bytes and suffixes <= set("BKMGT"):  # as df and ls print sizes
            meanings = {suffix: f"{suffix}iB" for suffix in "KMGT"}
            self._take_unit("B", _conversions_to("B", self._suffixes, meanings))
        elif "m" in suffixes and suffixes & set("Kk") and (are_races or self._says("distance")):
            self._take_unit("m", _conversions_to("m", self._suffixes, dict.fromkeys("Kk", "km")))
        return bool(self._unit)

    def _take_unit(self, unit: str, conversions: dict[str, tuple[float, float]]) -> None:
        self._unit, self._conversions = unit, conversions
        self.guesses = [f"the unit is {unit!r}, also for a bare number in a query"]

    def _read_suffixes(self) -> None:
        suffixes = list(filter(self._may_be_read, self._suffixes))
        flags = [suffix for suffix in suffixes if re.fullmatch(_FLAG, suffix) and suffix not in self._attached]
        words = [suffix for suffix in suffixes if suffix not in flags]
        multipliers = [word for word in words if word.lower() in MULTIPLIERS]
        units = [word for word in words if word not in multipliers]
        has_units = not self._signs and any(map(common_unit, units))
        if not has_units and self._are_multipliers(multipliers):
            if flags == ["b"]:  # billions
                multipliers.append(flags.pop())
            for suffix in multipliers:
                self._multiply(suffix, MULTIPLIERS[suffix.lower()])
        elif words and not self._signs:
            self._read_units(words)
        if flags and not self._unit:
            self._conversions |= dict.fromkeys(flags, (1.0, 0.0))
            self.guesses.append(f"the flags {', '.join(flags)} were passed over")

    def _are_codes(self) -> bool:
        """Whether these are seats, flats, sizes or ranks."""
        letters = {suffix.lower() for suffix in self._suffixes if suffix in self._attached}
        if letters & {"nd", "rd", "th"}:
            return True
        if self._profile.has_fractions or self._signs or not all(map(_is_letter, self._suffixes)):
            return False
        if self._says("lettered-code") or (self._says("size") and letters <= set("abcdt")):
            return True
        if letters == {"k"} and not self._are_amounts:
            return {label for label in map(str.lower, self._profile.labels) if label.endswith("k")} <= _SCREENS
        has_seat_letters = not letters.isdisjoint("acdefhjp")
        return len(letters) > 1 and has_seat_letters and not self._says("temperature")

    def _may_be_read(self, suffix: str) -> bool:
        is_attached = suffix in self._attached
        is_ordinal = suffix == "st" and is_attached and "lb" not in self._rows
        if is_ordinal or re.fullmatch(_NO_UNIT, suffix):
            return False
        if suffix in ("a", "b", "c", "f") and is_attached:  # mostly footnotes, as in 3.1b or 1987a
            return suffix == "b" and not self._rows.keys().isdisjoint("km")
        if not _is_letter(suffix) or self._profile.has_fractions or self._signs:
            return True
        if suffix in _LETTER_CLUES:
            return self._says(_LETTER_CLUES[suffix])
        if suffix in "BT" and is_attached:  # 34B and 3T are sizes, unless larger and smaller amounts stand beside them
            return self._are_amounts or any(other[0] in "KkMmG" for other in self._suffixes)
        return not is_attached or suffix in "KkMmgtlLVvWw"

    def _are_multipliers(self, suffixes: list[str]) -> bool:
        if self._are_amounts:
            return bool(suffixes)
        if self._says("temperature", "breadth", "length", "distance"):
            return False
        return any(suffix not in ("m", "mm", "MM", "t", "mil") for suffix in suffixes)

    def _rows_with(self, suffixes: Collection[str]) -> int:
        return sum(self._rows[suffix] for suffix in suffixes)

    def _read_units(self, suffixes: list[str]) -> None:
        """The commonest unit of the commonest dimension is the column's own."""
        known = [suffix for suffix in suffixes if common_unit(suffix) or re.fullmatch(r"[^\W\d]+/[^\W\d]+", suffix)]
        if not known:
            self._read_unknown_unit(suffixes)
        elif self._rows_with(known) >= self._rows_with(self._suffixes) / 4:  # or they are chance, as among addresses
            meanings = meant_as_typed(suffixes)  # none of which can be the unit, as a query would take it for a slip
            by_unit = {unit: _conversions_to(unit, suffixes, meanings) for unit in known if unit not in meanings}
            if by_unit:
                unit = max(by_unit, key=lambda unit: self._rows_with(by_unit[unit]))
                self._take_unit(unit, by_unit[unit])

    def _read_unknown_unit(self, suffixes: list[str]) -> None:
        """One word that the cells share, as in 1 bed and 3 beds."""
        unit = suffixes[0]
        is_spelt_out = unit.islower() and (len(unit) > 2 or unit == "px")
        may_be_a_model = unit in self._attached and not is_spelt_out
        if not unit.isalpha() or len(unit) == 1 or may_be_a_model or self._says("lettered-code"):
            return
        stem = unit.lower().removesuffix("s")
        spellings = [suffix for suffix in suffixes if suffix.lower().removesuffix("s") == stem]
        rows = self._rows_with(spellings)
        if rows > self._profile.without_unit and rows >= 0.9 * self._rows_with(self._suffixes):
            self._take_unit(unit, dict.fromkeys(spellings, (1.0, 0.0)))


def _is_letter(suffix: str) -> bool:
    return len(suffix) == 1 and suffix.isalpha()


def _conversions_to(unit: str, suffixes: list[str], meanings: dict[str, str]) -> dict[str, tuple[float, float]]:
    return {suffix: found for suffix in suffixes if (found := conversion(meanings.get(suffix, suffix), unit))}


def _code_among(sign: str, signs: Collection[str]) -> str:
    """A sign of several currencies, as $ and kr are, means the one of them that the other signs name."""
    meanings = meanings_of(sign)
    if sign == "¥" or len(meanings) == 1:
        return meanings[0]
    shared = DOLLARS if "USD" in meanings else meanings
    named = [code for code in shared if (code,) in map(meanings_of, signs)]
    if len(named) == 1:
        return named[0]
    return "$" if "USD" in meanings else "kr"


def _are_fractions(profile: Profile) -> bool:
    """Whether cells like 3/4 are halves, quarters and the like, in lowest terms, as dates and scores are not."""
    if profile.shapes.keys().isdisjoint(["1/1", "1 1/1"]) or profile.header.says("no-fraction"):
        return False
    denominators = set()
    for top, bottom in re.findall(r"(\d+)/(\d+)", "\n".join(profile.sample)):
        numerator, denominator = int(top), int(bottom)
        if top.startswith("0") or numerator >= denominator or math.gcd(numerator, denominator) > 1:
            return False
        denominators.add(denominator)
    is_telling = "1 1/1" in profile.shapes or profile.rows[NUMBER] > 0 or len(denominators) > 2
    return is_telling and denominators <= _DENOMINATORS
