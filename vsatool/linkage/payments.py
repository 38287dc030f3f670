"""Payments that recur. They agree in payee and amount, which outweighs any date, and yet they are no duplicates."""

import numpy as np

from vsatool.fields.profile import is_named
from vsatool.linkage.pairs import Pairs
from vsatool.linkage.rows import DistinctRows
from vsatool.linkage.tables import Table

_AMOUNT_NAMES = "amount|amt|total|sum|paid|payment|debit|credit|betrag|montant|importe"
_MOST_SECONDS_APART = 3 * 86_400  # as when one bank books a payment after the weekend


def without_recurrences(pairs: Pairs, rows: DistinctRows, table: Table) -> Pairs:
    """In a table with amounts and dates, drops the pairs that lie days apart by every date that they have."""
    graded = [(attribute, table.columns[attribute.names[0][0]]) for attribute in rows.attributes]
    numeric_names = [column.name for _, column in graded if column.kind.reads == "number"]
    if not any(is_named(name, _AMOUNT_NAMES) for name in numeric_names):
        return pairs
    least_gaps = np.full(len(pairs), np.nan)
    for attribute, column in graded:
        if attribute.values is not None and column.kind.reads == "date" and not attribute.is_birth:
            dates = attribute.values.take(attribute.codes)
            least_gaps = np.fmin(least_gaps, np.abs(dates.take(pairs.asked) - dates.take(pairs.known)))
    return pairs.only(~(least_gaps > _MOST_SECONDS_APART))
