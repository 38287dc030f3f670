"""The way in to meaning, which a build without it never imports."""

from __future__ import annotations

from typing import TYPE_CHECKING

from vsatool.build.options import RunOptions
from vsatool.records.settings import RecordSettings

if TYPE_CHECKING:
    from vsatool.records.building.meaning import Meaning


def meaning_if_wanted(settings: RecordSettings, run: RunOptions | None) -> Meaning | None:
    if not settings.meaning:
        return None
    from vsatool.records.building.meaning import Meaning

    return Meaning(settings, run)
