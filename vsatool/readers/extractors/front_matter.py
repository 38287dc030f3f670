"""The fields at the top of a note: YAML between lines of `---`, or TOML between lines of `+++`."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from vsatool.core import limits
from vsatool.readers.typed_cells import clean

_BLOCK = re.compile(r"(?ms)\s*+^(---|\+\+\+)[ \t]*+\n(.*?)^(?:\1|\.\.\.)[ \t]*+$")
_FIRST_KEY = re.compile(r"\s*+[\w-]++ *+[:=]")
_PLAIN = r"(?a:\w)[\w ./-]*+"  # a scalar that YAML can read in only one way
_SIMPLE_ENTRY = re.compile(rf"([a-z_]{{1,99}}): (?:({_PLAIN})|\[({_PLAIN}(?:, {_PLAIN})*+)\])")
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
            is_null = fence == "---" and value in _NULLS
            values[name].append("" if is_null else " ".join(clean(value).split()))
    except (ValueError, RecursionError):
        return FrontMatter({}, note, is_broken=bool(_FIRST_KEY.match(content)))  # or else it is prose between rules
    for name in ("tags", "categories"):  # which Jekyll splits, unless they are lists already
        if len(values[name]) == 1 and not re.search(rf"(?im)^{name} *[:=]\s*[-\[]", content):
            [listed] = values[name]
            values[name] = re.split(r" *, *" if "," in listed else " ", listed)
    values["tags"] = [tag.removeprefix("#") for tag in values["tags"]]
    fields = {name: ", ".join(filter(None, items)) for name, items in values.items() if any(items)}
    comments = map(_comment_in, block[0].split("\n"))
    return FrontMatter(fields, "\n".join(comments) + note[block.end() :])


def _comment_in(line: str) -> str:
    """A comment stays in the text, since `tags: #garden` is one."""
    comment = "#" in line and _COMMENT.search(line)
    return comment[0] if comment else ""


def _yaml_values(content: str) -> list[tuple[str, str]]:
    """Most front matter is lines of plain words, which a pattern reads several times as fast as the parser."""
    values = []
    for line in content.removesuffix("\n").split("\n"):
        entry = _SIMPLE_ENTRY.fullmatch(line)
        if entry is None:
            return _parsed_yaml_values(content)
        name, scalar, listed = entry.groups()
        values += [(name, item.rstrip()) for item in (scalar or listed).split(", ")]
    return values


def _parsed_yaml_values(content: str) -> list[tuple[str, str]]:
    """Goes by events, so that values stay as they were typed, and no alias is expanded."""
    import yaml

    values = []

    def read_node(name: str, event: object, depth: int) -> None:
        if isinstance(event, yaml.ScalarEvent):
            values.append((name, event.value))
        elif depth > _MOST_LEVELS:
            raise ValueError("nested too deeply")
        elif isinstance(event, yaml.SequenceStartEvent):
            while not isinstance(item := next(events), yaml.SequenceEndEvent):
                read_node(name, item, depth + 1)
        elif isinstance(event, yaml.MappingStartEvent):
            while isinstance(key := next(events), yaml.ScalarEvent):
                read_node(_name_within(name, key.value), next(events), depth + 1)
            if not isinstance(key, yaml.MappingEndEvent):
                raise ValueError("a key that is no text")

    try:
        loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)(content)
        events = iter(loader.get_event, None)
        for event in events:
            if isinstance(event, yaml.NodeEvent) and not isinstance(event, yaml.MappingStartEvent):
                raise ValueError("no mapping")
            read_node("", event, 1)
    except yaml.YAMLError as error:
        raise ValueError(error) from None
    return values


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


@lru_cache(maxsize=1024)
def _name_within(parent: str, key: str) -> str:
    name = " ".join(clean(key).lower().split()) or "_"
    return f"{parent}.{name}" if parent else name
