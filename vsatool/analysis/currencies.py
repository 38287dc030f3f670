"""The signs and names of currencies, and their ISO 4217 codes. Other codes are known to babel."""

import re
import unicodedata
from collections.abc import Iterable

DOLLARS = ("USD", "CAD", "AUD", "NZD", "SGD", "HKD", "MXN")
_RUPEES = ("INR", "PKR", "NPR", "LKR", "BDT")  # with the taka, which is counted in crores too

# What each sign may stand for, the likeliest first.
_MEANINGS = {
    "$": (*DOLLARS, "BRL", "ARS", "CLP", "COP", "TWD"),
    "¢": (*DOLLARS, "EUR"),
    "€": ("EUR",),
    "£": ("GBP",),
    "¥": ("JPY", "CNY"),
    "₹": ("INR",),
    "₽": ("RUB",),
    "₩": ("KRW",),
    "₺": ("TRY",),
    "₪": ("ILS",),
    "US$": ("USD",),
    "R$": ("BRL",),
    "A$": ("AUD",),
    "C$": ("CAD",),
    "HK$": ("HKD",),
    "NZ$": ("NZD",),
    "S$": ("SGD",),
    "Rs": ("INR",),
    "Rs.": ("INR",),
    "kr": ("SEK", "NOK", "DKK", "ISK"),
    "dollar": DOLLARS,
}
_WORDS = {
    "EUR": "euro", "JPY": "yen 円", "CNY": "yuan 元", "KRW": "원", "INR": "rupee", "PLN": "zł zloty", "CZK": "Kč",
    "HUF": "Ft forint", "CHF": "Fr SFr franken", "IDR": "Rp", "MYR": "RM", "ZAR": "R", "RON": "lei", "BGN": "лв",
    "RUB": "руб р", "UAH": "грн", "TRY": "TL",
}  # fmt: skip
_MEANINGS |= {word: (code,) for code, words in _WORDS.items() for word in words.split()}
HUNDREDTHS = {"p": "£", "c": "$€", "ct": "€"}  # and the signs of the currencies that they divide
# These mean a currency only where one is expected.
_HOMONYMS = "ALL TOP CUP PEN GEL SOS MAD BOB AMD MOP BAM Ft Fr R RM TL р"
HOMONYMS = _HOMONYMS.split()
SIGNS = "".join(sign for sign in _MEANINGS if len(sign) == 1 and not sign.isalpha())

# These are regular expressions.
COMMON_CODE = "USD|EUR|GBP|CHF"
DOLLAR_PREFIX = "|".join(sign.removesuffix("$") for sign in _MEANINGS if sign[1:].endswith("$"))
_SIGN_OR_CODE = rf"(?<![A-Z])(?:{DOLLAR_PREFIX})\$|[{SIGNS}]|(?<![A-Z])(?:{COMMON_CODE})(?![A-Z])"


def meanings_of(text: str) -> tuple[str, ...]:
    """The codes that a sign or a name may stand for. Any other text stands for itself."""
    return _MEANINGS.get(text) or _MEANINGS.get(text.lower().removesuffix("s"), (text,))


def is_currency(text: str) -> bool:
    """Whether the text is a currency's sign, name or code."""
    if meanings_of(text) != (text,):
        return True
    if sign := re.fullmatch(r"[A-Z]{0,3}(\W)", text):
        return unicodedata.category(sign[1]) == "Sc"
    if re.fullmatch("[A-Z]{3}", text):
        from babel import numbers

        return numbers.is_currency(text)
    return False


def signs_in(text: str) -> list[str]:
    """The signs and the commonest codes of currencies in a number or in a column's name."""
    return re.findall(_SIGN_OR_CODE, text.upper())


def possible_codes(signs: Iterable[str]) -> set[str]:
    """The currencies that all these signs could stand for."""
    meanings = [set(meanings_of(sign)) for sign in signs]
    return set.intersection(*meanings)


def may_be_rupees(signs: Iterable[str]) -> bool:
    """Whether amounts with these signs, or with none, may be counted in crores."""
    return all(meanings_of(sign)[0] in _RUPEES for sign in signs)
