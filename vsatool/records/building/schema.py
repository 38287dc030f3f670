"""From the profiles of some columns to their kinds and roles."""

from collections import Counter
from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from vsatool.analysis.placeholders import are_places
from vsatool.analysis.roles import Header, Values, infer_role
from vsatool.columns.column import Column
from vsatool.columns.kinds import column_class, kinds_by_precedence
from vsatool.columns.profile import COMMA, DATE, NUMBER, OTHER, POINT, ROLE_CELLS, SHAPED, Hints, Profile
from vsatool.columns.profiling import profile_of
from vsatool.core.batch import Batch
from vsatool.core.errors import VsaError, setting
from vsatool.query.conditions import ColumnNames
from vsatool.records.settings import RecordSettings


def profiled(batch: Batch, settings: RecordSettings, known_names: Iterable[str]) -> tuple[Batch, dict[str, Profile]]:
    """A batch without the ignored columns, and the profiles of the others."""
    names = ColumnNames(dict.fromkeys([*known_names, *batch.columns]))
    ignored = {names.find(name) for name in settings.ignore}
    given_a_kind = {names.find(name) for name in settings.type}
    columns = {name: cells for name, cells in batch.columns.items() if name not in ignored}
    profiles = {}
    for name, cells in batch.columns.items():
        if name in ignored or not batch.size:
            profiles[name] = Profile()  # which says only that there is such a column
        else:
            profiles[name] = profile_of(cells, batch.places, thorough=name in given_a_kind)
    return Batch(columns, batch.places), profiles


def kept_names(all_names: Iterable[str], settings: RecordSettings, other_names: Iterable[str] = ()) -> list[str]:
    """Checks that the settings name real columns, and leaves out those to ignore. `other_names` may be ignored too."""
    names = ColumnNames(all_names)
    ignorable = ColumnNames([*names.names, *other_names])
    ignored = {names.find(name) or ignorable.require(name, setting("ignore")) for name in settings.ignore}
    for setting_name, typed_names in settings.named_columns().items():
        asker = setting(setting_name)
        for typed in typed_names:
            if names.require(typed, asker) in ignored:
                raise VsaError(f"{asker} names the column {typed!r}, which {setting('ignore')} leaves out")
    _check_one_value_each(names, settings)
    return [name for name in names.names if name not in ignored]


def _check_one_value_each(names: ColumnNames, settings: RecordSettings) -> None:
    """Two spellings of a column's name must not give it two values of one setting."""
    for setting_name, by_column in vars(settings).items():
        if not isinstance(by_column, Mapping):
            continue
        values: dict[str | None, object] = {}
        for typed, value in by_column.items():
            name = names.find(typed)
            if values.setdefault(name, value) != value:
                raise VsaError(f"{setting(setting_name)} gives {name!r} two values; give it once")


class Schema:
    def __init__(
        self, profiles: Mapping[str, Profile], settings: RecordSettings, suggests_decimal_comma: bool, notes: list[str]
    ) -> None:
        self._profiles = profiles
        names = ColumnNames(profiles)
        self._given_kinds = {names.require(name, setting("type")): kind for name, kind in settings.type.items()}
        given_roles = {names.require(name, setting("role")): role for name, role in settings.role.items()}
        for name, profile in profiles.items():
            profile.header = Header(name, given_roles.get(name))
        numeric_rows: Counter[str] = Counter()
        decimal_marks: set[str] = set()
        self._marks: set[str] = set()  # which the table uses for blanks, as its numbers and dates show
        for profile in profiles.values():
            if profile.rows[NUMBER] + profile.rows[DATE] > profile.rows[OTHER]:
                self._marks |= profile.marks
            if profile.rows[NUMBER] > profile.rows[OTHER] + profile.rows[SHAPED]:
                numeric_rows.update(profile.rows)
                if profile.rows[POINT] != profile.rows[COMMA]:
                    decimal_marks.add(max(POINT, COMMA, key=profile.rows.__getitem__))
        self._hints = Hints(
            decimal=settings.decimal,
            date_order=settings.date_order,
            missing={names.require(name, setting("missing")): codes for name, codes in settings.missing.items()},
            latest_year=settings.latest_year,
            suggests_decimal_comma=suggests_decimal_comma,
            numeric_rows=numeric_rows,
            marks_differ=len(decimal_marks) > 1,
            notes=notes,
        )

    def column(self, name: str) -> Column:
        """Raises `VsaError` where the cells could be read in two ways."""
        profile = self._profiles[name]
        kind = self._given_kinds.get(name) or _inferred_kind(name, profile)
        column = column_class(kind).settled(name, kind, profile, self._hints)
        if column.reads in ("string", "list"):
            column = replace(column, blanks=self._blanks(name))
        return replace(column, role=self._role(name, kind), inferred=name not in self._given_kinds)

    def _blanks(self, name: str) -> tuple[str, ...]:
        profile = self._profiles[name]
        if name in self._hints.missing:
            return tuple(word for word in self._hints.missing[name].split() if word != "none")
        marks = profile.marks & self._marks
        if "NA" in marks and are_places(profile.first_cells):
            marks.remove("NA")
        if doubtful := sorted(mark for mark in marks if _may_be_a_value(mark, profile)):
            self._hints.notes.append(
                f"column {name!r}: took {' and '.join(doubtful)} for a blank, as among the table's numbers; "
                f"{setting('missing', {name: 'none'})} keeps it"
            )
        return tuple(sorted(marks))

    def _role(self, name: str, kind: str) -> str:
        profile = self._profiles[name]
        values = Values(kind, profile.first_cells, distinct_share=1 / (profile.repeats or 1))
        return profile.header.role or infer_role(name, values, self._profiles)

    def column_or_text(self, name: str) -> Column:
        """For a corpus, which is built for its text: a doubt about a field must not stop it."""
        try:
            return self.column(name)
        except VsaError as doubt:
            if name in self._given_kinds:
                raise
            self._hints.notes.append(f"kept the field {name!r} as text: {doubt.message.marked}")
            return column_class("text")(name=name, kind="text", role=self._role(name, "text"))


def _may_be_a_value(mark: str, profile: Profile) -> bool:
    """NA may be one of a few grades, or of many short codes, but hardly one of hundreds of longer strings."""
    cells = profile.first_cells
    other_lengths = {len(cell) for cell in cells if cell != mark}
    return len(cells) < ROLE_CELLS or len(mark) in other_lengths


def _inferred_kind(name: str, profile: Profile) -> str:
    return next(kind for kind, column in kinds_by_precedence().items() if column.recognises(name, profile))
