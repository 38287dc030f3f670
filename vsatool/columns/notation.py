"""What the letters around a column's numbers mean, told from all its shapes together and from its name."""

import math
import re
from collections import Counter
from collections.abc import Collection

from vsatool.analysis.currencies import DOLLARS, HOMONYMS, HUNDREDTHS, is_currency, meanings_of
from vsatool.analysis.quantities import CREDITS, DEBITS, LEADING_SIDE, MULTIPLIERS, Quantity, split_quantity
from vsatool.analysis.units import common_unit, conversion, meant_as_typed
from vsatool.columns.profile import NUMBER, Profile

_LETTER_CLUES = {"A": "current", "C": "temperature", "F": "temperature"}
_FLAG = re.compile(r"[bcdefprsu]|b[dpu]|d[epu]|ep|bde|bdu|bep|dep")  # as statistical offices use
_NO_UNIT = re.compile(
    r"(?i)(?-i:St)|nd|rd|th|[ap]\.?m|ad|bce?|ce|ave|road|street|jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?"
    r"|aug(ust)?|sept?(ember)?|oct(ober)?|nov(ember)?|dec(ember)?"
)
_SIDES_OF_MONEY = (("C", "D"), ("H", "S"))  # a credit and a debit, which elsewhere are units
_CENTS = re.compile(r"[.,]\d\d\D*$")
_DENOMINATORS = {2, 3, 4, 8, 16, 32, 64}
_SCREENS = {"2k", "4k", "5k", "8k"}


def _is_letter(suffix: str) -> bool:
    return len(suffix) == 1 and suffix.isalpha()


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


class Notation:
    def __init__(self, profile: Profile) -> None:
        self._header = profile.header
        self._profile = profile
        self.unit = ""
        self.conversions: dict[str, tuple[float, float]] = {}  # a factor and an offset for each suffix
        self.negative = ""  # which of CR and DR is, where the cells have them
        self.flags: list[str] = []
        self.currencies: dict[str, str] = {}  # each as it is written, and its code
        self.currency_rows: Counter[str] = Counter()  # by code
        self.rows = 0  # that are numbers only by this notation
        self._suffixes: Counter[str] = Counter()
        self._attached: set[str] = set()
        quantities = self._quantities()
        self._read_hundredths()
        self._read_credits(quantities)
        self._read_suffixes()
        self.has_common_fractions = _are_fractions(profile)
        if self.has_common_fractions:
            self.rows += profile.shapes["1/1"] + profile.shapes["1 1/1"]
        for quantity, rows in quantities.items():
            if not quantity.suffix or quantity.suffix in self.conversions:
                self.rows += rows

    def _quantities(self) -> Counter[Quantity]:
        """Counts currencies and suffixes, and returns the cells that are not numbers by themselves."""
        profile = self._profile
        quantities: Counter[Quantity] = Counter()
        sign_rows: Counter[str] = Counter()
        for shape, rows in sorted(profile.shapes.items()):
            quantity = split_quantity(shape)
            is_code = LEADING_SIDE.match(shape) and not (profile.has_fractions or self._header.says("amount"))
            if quantity is None or is_code:
                continue
            multiplier, _, last_word = quantity.suffix.rpartition(" ")
            currency = quantity.currency
            if not currency and self._is_currency(last_word):
                currency = last_word
                self.conversions[quantity.suffix] = (MULTIPLIERS.get(multiplier.lower(), 1.0), 0.0)
            elif currency and not self._is_currency(currency):
                continue
            elif quantity.suffix and shape not in profile.number_shapes:
                self._suffixes[quantity.suffix] += rows
                if not quantity.is_spaced:
                    self._attached.add(quantity.suffix)
            if currency:
                sign_rows[currency] += rows
            if shape not in profile.number_shapes:
                quantities[quantity] += rows
        for sign, rows in sign_rows.items():
            self.currencies[sign] = _code_among(sign, sign_rows)
            self.currency_rows[self.currencies[sign]] += rows
        return quantities

    def _is_currency(self, text: str) -> bool:
        if text in HOMONYMS and not self._header.says("amount"):
            return False
        if re.fullmatch("[A-Z]{3}", text) and self._header.says("lettered-code"):
            return False
        return is_currency(text)

    def _read_credits(self, quantities: Collection[Quantity]) -> None:
        """A debit is negative. So is a credit where only credits are marked, as on a card's statement."""
        credits, debits = [*CREDITS], [*DEBITS]
        if self.currencies or self._header.says("amount"):
            debits += self._suffixes.keys() & {"OD"}  # overdrawn
            for credit_letter, debit_letter in _SIDES_OF_MONEY:
                if self._suffixes.keys() == {credit_letter, debit_letter}:
                    credits, debits = [credit_letter], [debit_letter]
        marks = [suffix for suffix in self._suffixes if suffix in credits + debits]
        marked_debits = [mark for mark in marks if mark in debits]
        has_unmarked = self._profile.rows[NUMBER] > 0
        if not marks:
            return
        if marked_debits or any(quantity.is_credit for quantity in quantities) or self._is_statement():
            credit = -1.0 if has_unmarked and not marked_debits else 1.0
            self.conversions |= dict.fromkeys(credits, (credit, 0.0)) | dict.fromkeys(debits, (-credit, 0.0))
            self.negative = " or ".join(marked_debits or ["DR"]) if credit > 0 else "CR"
        elif not has_unmarked or len(self._suffixes) > len(marks):
            return  # they are crores
        for mark in marks:  # those that could be either are left as odd cells
            del self._suffixes[mark]

    def _is_statement(self) -> bool:
        """Whether Cr is a credit: in a balance, or among unmarked amounts where all have their cents."""
        amounts = [cell for cell in (*self._profile.first_cells, *self._profile.sample) if re.search(r"\d", cell)]
        has_only_credits = self._suffixes.keys() <= set(CREDITS)
        if not has_only_credits or not all(map(_CENTS.search, amounts)):
            return False
        return self._profile.rows[NUMBER] > 0 or self._header.says("balance")

    def _read_hundredths(self) -> None:
        for suffix, signs in HUNDREDTHS.items():
            is_written = f"1{suffix}" in self._profile.shapes
            if is_written and self.currencies.keys() & set(signs):
                self.conversions[suffix] = (0.01, 0.0)
                del self._suffixes[suffix]

    def _read_by_company(self) -> bool:
        """Reads letters whose meaning only the others beside them show. False if there are none."""
        suffixes = set(self._suffixes)
        if self.currencies or self._header.says("amount", "count"):
            return False
        if "G" in suffixes and suffixes & set("KM") and suffixes <= set("BKMGT"):  # as du and ls print sizes
            unit = "B"
            meanings = {suffix: f"{suffix}iB" for suffix in suffixes - {"B"}}
        elif "m" in suffixes and suffixes & set("Kk") and _are_race_distances(self._profile):
            unit = "m"
            meanings = {"K": "km", "k": "km"}
        else:
            return False
        self.unit = unit
        for suffix in suffixes:
            found = conversion(meanings.get(suffix, suffix), unit)
            if found:
                self.conversions[suffix] = found
        return True

    def _read_suffixes(self) -> None:
        if self._read_by_company():
            return
        if not self._suffixes or self._are_codes():
            return
        suffixes = [suffix for suffix, _ in self._suffixes.most_common() if self._may_be_read(suffix)]
        flags = [suffix for suffix in suffixes if _FLAG.fullmatch(suffix) and suffix not in self._attached]
        words = [suffix for suffix in suffixes if suffix not in flags]
        multipliers = [word for word in words if word.lower() in MULTIPLIERS]
        units = [word for word in words if word not in multipliers]
        has_units = any(map(common_unit, units)) and not self.currencies
        if not has_units and self._are_multipliers(multipliers):
            if len(flags) == 1:
                multipliers += MULTIPLIERS.keys() & flags
            self.conversions |= {suffix: (MULTIPLIERS[suffix.lower()], 0.0) for suffix in multipliers}
        else:
            self._read_units(words)
        if not self.unit:
            self.flags = [flag for flag in flags if flag not in self.conversions]
            self.conversions |= dict.fromkeys(self.flags, (1.0, 0.0))

    def _are_codes(self) -> bool:
        """Whether these are seats, flats, sizes or ranks."""
        if {"nd", "rd", "th"} & {suffix.lower() for suffix in self._attached}:
            return True
        if self._profile.has_fractions or self.currencies:
            return False
        if not all(map(_is_letter, self._suffixes)):
            return False
        letters = {suffix.lower() for suffix in self._attached}
        are_sizes = self._header.says("size") and letters <= set("abcdt")
        if are_sizes or self._header.says("lettered-code"):
            return True
        if letters == {"k"} and not self._header.says("amount", "count"):
            return {label for label in map(str.lower, self._profile.labels) if label.endswith("k")} <= _SCREENS
        is_temperature = self._header.says("temperature")
        has_seat_letters = not letters.isdisjoint("acdefhjp")
        return len(letters) > 1 and has_seat_letters and not is_temperature

    def _may_be_read(self, suffix: str) -> bool:
        is_ordinal = suffix == "st" and suffix in self._attached and "lb" not in self._suffixes
        if is_ordinal or _NO_UNIT.fullmatch(suffix):
            return False
        if suffix in ("a", "b", "c", "f") and suffix in self._attached:  # mostly footnotes, as in 3.1b or 1987a
            return suffix == "b" and not self._suffixes.keys().isdisjoint("km")
        if len(suffix) > 1 or not suffix.isalpha() or self._profile.has_fractions or self.currencies:
            return True
        is_no_flag = suffix in self._attached or suffix.isupper()
        if suffix.upper() in _LETTER_CLUES and is_no_flag:
            return self._header.says(_LETTER_CLUES[suffix.upper()])
        if suffix not in self._attached:
            return True
        if suffix in "BT":  # 34B and 3T are sizes, unless larger and smaller amounts stand beside them
            has_other_amounts = any(other[0] in "KkMmG" for other in self._suffixes)
            return has_other_amounts or self._header.says("amount", "count")
        return suffix in "KkMmgtlLVvWw"

    def _are_multipliers(self, suffixes: list[str]) -> bool:
        if self.currencies or self._header.says("amount", "count"):
            return bool(suffixes)
        if self._header.says("temperature", "breadth", "length", "distance"):
            return False
        return any(suffix not in ("m", "mm", "MM", "t", "mil") for suffix in suffixes)

    def _read_units(self, suffixes: list[str]) -> None:
        """The commonest unit of the commonest dimension is the column's own."""
        if not suffixes or self.currencies:
            return
        known = [suffix for suffix in suffixes if common_unit(suffix) or re.fullmatch(r"[^\W\d]+/[^\W\d]+", suffix)]
        if not known:
            self._read_unknown_unit(suffixes)
            return
        known_rows = sum(self._suffixes[suffix] for suffix in known)
        if known_rows < self._suffixes.total() / 4:
            return  # chance likenesses, as among addresses, which are not worth loading pint for
        most_rows = 0
        names = meant_as_typed(suffixes)
        for unit in known:
            if unit in names:  # a query would take it for a slip
                continue
            conversions = {
                suffix: found for suffix in suffixes if (found := conversion(names.get(suffix, suffix), unit))
            }
            rows = sum(self._suffixes[suffix] for suffix in conversions)
            if rows > most_rows:
                most_rows, self.unit, self.conversions = rows, unit, conversions

    def _read_unknown_unit(self, suffixes: list[str]) -> None:
        """One word that the cells share, as in 1 bed and 3 beds."""
        unit = suffixes[0]
        is_word = unit.isalpha() and len(unit) > 1
        is_long_enough = len(unit) > 2 or unit == "px"
        is_spelt_out = unit.islower() and is_long_enough
        may_be_a_model = unit in self._attached and not is_spelt_out
        if not is_word or may_be_a_model or self._header.says("lettered-code"):
            return
        stem = unit.lower().removesuffix("s")
        spellings = [suffix for suffix in suffixes if suffix.lower().removesuffix("s") == stem]
        rows = sum(self._suffixes[suffix] for suffix in spellings)
        if rows > self._profile.rows[NUMBER] and rows >= 0.9 * self._suffixes.total():
            self.unit = unit
            self.conversions = dict.fromkeys(spellings, (1.0, 0.0))


def _are_fractions(profile: Profile) -> bool:
    """Halves, quarters and the like, in lowest terms, as dates and scores are not."""
    if "1/1" not in profile.shapes and "1 1/1" not in profile.shapes:
        return False
    if profile.header.says("no-fraction"):
        return False
    denominators = set()
    for top, bottom in re.findall(r"(\d+)/(\d+)", "\n".join(profile.sample)):
        numerator, denominator = int(top), int(bottom)
        if top.startswith("0") or numerator >= denominator or math.gcd(numerator, denominator) > 1:
            return False
        denominators.add(denominator)
    is_telling = "1 1/1" in profile.shapes or profile.rows[NUMBER] > 0 or len(denominators) > 2
    return is_telling and denominators <= _DENOMINATORS


def _are_race_distances(profile: Profile) -> bool:
    """Whether the m of 400m beside 5K is metres."""
    if profile.header.says("distance"):
        return True
    return all(re.fullmatch(r"\d+00 ?m|(?:5|10|15|21|42) ?K", cell) for cell in profile.written_cells)
