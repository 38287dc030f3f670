"""Telling that a task is one that an earlier build has done."""

import re
from functools import partial
from types import FunctionType
from typing import NamedTuple

import msgspec
import numpy as np
from xxhash import xxh3_128_digest


class Fingerprint(NamedTuple):
    content: bytes
    position: bytes  # such as the line on which a part starts, which moves when a record is added before it


def fingerprint_of(task: object) -> Fingerprint | None:
    """Of plain data, functions and their partials, and objects that have an `identity`. None for anything else.

    `identity()` gives what an object holds, and where that stands.
    """
    positions: list[object] = []

    def as_plain_data(value: object) -> object:
        if hasattr(value, "identity"):
            content, position = value.identity()
            positions.append(position)
            return content
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            return value.dtype.str, value.shape, xxh3_128_digest(value.tobytes())
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, partial):
            return value.func, value.args, value.keywords
        if isinstance(value, FunctionType) and not value.__closure__:
            return value.__module__, value.__qualname__
        if isinstance(value, re.Pattern):
            return value.pattern, value.flags
        raise NotImplementedError

    try:
        content = msgspec.msgpack.encode(task, enc_hook=as_plain_data, order="deterministic")
        return Fingerprint(xxh3_128_digest(content), xxh3_128_digest(msgspec.msgpack.encode(positions)))
    except (NotImplementedError, TypeError, UnicodeError, OverflowError):
        return None
