import csv
from typing import Any

import click

from vsatool.cli import building, options
from vsatool.cli.options import one_of
from vsatool.records.settings import CELL_VECTORS, KINDS, SCALES, TableSettings


def _assignments(_: click.Context, option: click.Parameter, values: tuple[str, ...]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for value in values:
        name, sign, setting = value.rpartition("=")
        if not sign:
            raise click.BadParameter(f"expected {option.metavar}, not {value!r}")
        found[name.strip()] = click.FLOAT(setting, option) if option.name == "weight" else setting.strip().lower()
    return found


def _lists(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> list[list[str]]:
    return list(csv.reader(values, skipinitialspace=True))


@click.command()
@building.files
@click.option("--key", metavar="COL", help="The column that labels a row. Default: the row's number.")
@click.option("--ignore", multiple=True, metavar="COL", help="Leave a column out of the store altogether.")
@click.option("--type", multiple=True, metavar="COL=KIND", callback=_assignments, help=f"One of {', '.join(KINDS)}.")
@click.option("--same-scale", multiple=True, metavar="COL,COL,...", callback=_lists, help="Give columns one range.")
@click.option("--scale", multiple=True, metavar="COL=SCALE", callback=_assignments, help=f"One of {', '.join(SCALES)}.")
@click.option(
    "--weight", multiple=True, metavar="COL=W", callback=_assignments, help="How much a column counts. Default: 1."
)
@click.option(
    "--cell-vectors",
    type=one_of(CELL_VECTORS),
    default="full",
    help="The paper's baselines: 'paper' spells text without letter pairs; 'elemental' makes each value random.",
)
@click.option("--date-order", type=one_of(["dmy", "mdy"]), help="Settles dates such as 1/2/2020.")
@click.option("--decimal", type=one_of(["point", "comma"]), help="Settles numbers such as 1,200.")
@options.table_reading
@building.graded
@building.running
def command(**given: Any) -> None:
    """Index the rows of CSV, Excel or Parquet files.

    Column kinds are inferred and printed. INPUT may be compressed, or - for standard input.

    \b
    Examples:
      vsatool index-table presidents.csv -o presidents.vsa --key Name
      vsatool index-table books.csv -o books.vsa --scale price=log --weight year=2
    """
    from vsatool.table.build import index_table

    building.build(index_table, TableSettings, given)
