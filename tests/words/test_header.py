"""Stores of format 1 fit the typed headers."""

import pytest

from vsatool.store.reader import Store
from vsatool.words.header import BuiltSpaceContents, SpaceContents, TextContents, WordStoreSettings

from support import ROOT

GOLDEN = ROOT / "tests/store/golden/1"


@pytest.mark.parametrize(
    ("name", "contents", "items"),
    [
        ("te", TextContents, 63),
        ("te-pruned", TextContents, 63),
        ("space", BuiltSpaceContents, 63),
        ("space", SpaceContents, 63),
        ("imported", SpaceContents, 3),
    ],
)
def test_contents(name, contents, items):
    assert Store(GOLDEN / f"{name}.vsa").header_as(contents).items == items


def test_an_imported_store_gets_the_default_settings():
    built = Store(GOLDEN / "space.vsa").settings_as(WordStoreSettings)
    assert (built.model, built.min_count) == ("lsa", 2)
    assert "the" in built.stop_list
    imported = Store(GOLDEN / "imported.vsa").settings_as(WordStoreSettings)
    assert (imported.model, imported.min_count, imported.stop_list) == (None, 1, ())
