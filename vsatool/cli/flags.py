"""How the command line spells a setting that the library names in an error or a note."""

import shlex

from vsatool.core.messages import Message, Setting

_IRREGULAR = {"k": "-k", "store": "-o", "path": "-o", "positions": "--no-positions"}


def with_flags(text: str) -> str:
    return Message(text).spelt(as_flag)


def as_flag(named: Setting) -> str:
    flag = _IRREGULAR.get(named.name, "--" + named.name.replace("_", "-"))
    if named.value is None or isinstance(named.value, bool):
        return flag
    quoted = map(shlex.quote, _arguments(named.value))
    return " ".join(f"{flag} {argument}" for argument in quoted)


def _arguments(value: object) -> list[str]:
    """What follows the flag, each time that it is given."""
    if isinstance(value, dict):
        return [f"{name}={item}" for name, item in value.items()]
    if isinstance(value, list | tuple):
        return [_argument(item) for item in value]
    return [_argument(value)]


def _argument(value: object) -> str:
    if isinstance(value, list | tuple):
        return ",".join(map(str, value))
    return str(value)
