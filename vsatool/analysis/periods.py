"""What a value stands for when it is compared. Every kind of column needs this, and few need to read dates."""

from typing import NamedTuple

LIKELY_YEAR = r"(?:1[5-9]|2[01])\d\d"  # narrow, so that few codes pass for dates


class Period(NamedTuple):
    """The first and last instant of a year, a quarter, a day or the like. For a time of day they are equal."""

    first: float
    last: float
