"""The fields at the top of a note: YAML between lines of `---`, or TOML between lines of `+++`."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from vsatool.core import limits
from vsatool.readers.typed_cells import clean

_BLOCK = re.compile(r"(?ms)\s*+^(---|\+\+\+)[ \t]*+\n(.*?)^(?:\1|\.\.\.)[ \t]*+$")
_FIRST_KEY = re.compile(r"\s*+[\w-]++ *+[:=]")
_COMMENT = re.compile(r"(?<!\S)#[^\"']*+$")
_NULLS = {"~", "null", "Null", "NULL"}
_MOST_CHARACTERS = limits.WORD_CHARACTERS  # so that no field holds a word that is past the limit
_MOST_LEVELS = 32  # libyaml takes quadratic time in the depth

BROKEN = "its front matter is not valid YAML or TOML, and was read as text"


class FrontMatter(NamedTuple):
    fields: dict[str, str]  # a nested name has dots, and a list has commas
    text: str  # the note, with each line where it was
    is_broken: bool = False


def split_front_matter(note: str) -> FrontMatter:
    block = _BLOCK.match(note, 0, _MOST_CHARACTERS)
    if block is None:
        return FrontMatter({}, note)
    fence, content = block.groups()
    values = defaultdict(list)
    try:
        for name, value in _yaml_values(content) if fence == "---" else _toml_values(content):
            values[name].append(" ".join(clean(value).split()))
    except (ValueError, RecursionError):
        return FrontMatter({}, note, is_broken=bool(_FIRST_KEY.match(content)))  # or else it is prose between rules
    for name in ("tags", "categories"):  # which Jekyll splits, unless they are lists already
        if len(values[name]) == 1 and not re.search(rf"(?im)^{name} *[:=]\s*[-\[]", content):
            values[name] = re.split(r" *, *" if "," in values[name][0] else " ", values[name][0])
    values["tags"] = [tag.removeprefix("#") for tag in values["tags"]]
    fields = {name: ", ".join(filter(None, items)) for name, items in values.items() if any(items)}
    comments = [_comment_in(line) for line in block[0].split("\n")]
    return FrontMatter(fields, "\n".join(comments) + note[block.end() :])


def _comment_in(line: str) -> str:
    """A comment stays in the text, since `tags: #garden` is one."""
    comment = _COMMENT.search(line)
    return comment[0] if comment else ""


def _yaml_values(content: str) -> Iterator[tuple[str, str]]:
    """Goes by events, so that values stay as they were typed, and no alias is expanded."""
    import yaml

    levels: list[_Level] = []
    try:
        for event in yaml.parse(content, getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
            if isinstance(event, yaml.CollectionEndEvent):
                levels.pop()
            if not isinstance(event, yaml.NodeEvent):
                continue
            is_mapping = isinstance(event, yaml.MappingStartEvent)
            if not levels and not is_mapping:
                raise ValueError("no mapping")
            if levels and levels[-1].awaits_key:
                if not isinstance(event, yaml.ScalarEvent):
                    raise ValueError("a key that is no text")
                levels[-1].take_key(event.value)
                continue
            name = levels[-1].take_value() if levels else ""
            if isinstance(event, yaml.CollectionStartEvent):
                levels.append(_Level(name, is_mapping))
            elif isinstance(event, yaml.ScalarEvent) and event.value not in _NULLS:
                yield name, event.value
            if len(levels) > _MOST_LEVELS:
                raise ValueError("nested too deeply")
    except yaml.YAMLError as error:
        raise ValueError(error) from None


class _Level:
    """A mapping or a list that is open."""

    def __init__(self, name: str, is_mapping: bool) -> None:
        self._own_name = self._value_name = name
        self._is_mapping = self.awaits_key = is_mapping

    def take_key(self, key: str) -> None:
        self._value_name = _name_within(self._own_name, key)
        self.awaits_key = False

    def take_value(self) -> str:
        """Returns the value's name."""
        self.awaits_key = self._is_mapping
        return self._value_name


def _toml_values(content: str) -> Iterator[tuple[str, str]]:
    import tomllib

    return _values_in("", tomllib.loads(content))


def _values_in(name: str, value: object) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _values_in(_name_within(name, key), item)
    elif isinstance(value, list):
        for item in value:
            yield from _values_in(name, item)
    else:
        yield name, str(value).lower() if isinstance(value, bool) else str(value)


def _name_within(parent: str, key: str) -> str:
    name = " ".join(clean(key).lower().split()) or "_"
    return f"{parent}.{name}" if parent else name
