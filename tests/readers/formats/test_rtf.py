"""RTF, spelt by the rules of its specification."""

import random

import pytest
from readers.extracting import extracted

from vsatool.readers.extracts import Unreadable

FONTS = (
    r"{\fonttbl{\f0 Arial;}{\f1\fcharset204{\*\panose 02}Times;}\f2\fcharset128 Mincho;\f3\fcharset0 A;\f4\cpg1253 B;}"
)


def read(body, header=""):
    return extracted("a.rtf", rf"{{\rtf1\ansi{header}{FONTS}{body}}}".encode("latin-1"))


@pytest.mark.parametrize(
    ("header", "body", "text"),
    [
        ("", r"caf\'e9 {\f1 \'ec\'ee\'f0\'e5} caf\'e9 \f4\'e1", "café море café α"),
        (r"\deff1", r"\'ec\f3\'e9\plain\'ee", "мéо"),
        (r"\ansicpg1251", r"\f0\'ec\f3\'e9", "мé"),
        (r"\ansicpg65001", r"caf\'c3\'a9", "café"),
        (r"\ansicpg99999", r"caf\'e9", "café"),
        (r"\mac", r"caf\'8e", "café"),
        ("", "\\f2 \\'83J\\'83\n\\'81\\'83\\\\\\'83\\{", "カメソボ"),
        ("", "\\f1 \xec\xee\xf0\xe5", "море"),
        ("", "caf\xc3\xa9", "café"),
        ("", r"\loch\f3\hich\af3\dbch\af2 \'83J\hich\'e9", "カé"),
        ("", r"\u1084?\u1086\'3f{\uc2\u1088\'83J}\uc0\u1077 s", "мореs"),
        ("", r"{\u233}t\u233\par x", "été\nx"),
        ("", r"{\upr{?}{\*\ud{\u1078?}}}", "ж"),
    ],
)
def test_charsets(header, body, text):
    assert read(body, header).text == text


@pytest.mark.parametrize(
    "body",
    [
        r"paid {\deleted\revauthdel1 weekly }{\revised monthly}",
        r"paid \v secr\'e9t \u1078? {\b too}\v0 monthly",
        r"paid \deleted\v weekly\v0  \} yearly\plain monthly",
        r"{\stylesheet{\v Hidden;}}\viewkind4 paid monthly",
        r"paid {\*\blob\bin6 a}}}{b}{\pict\bin2 \}}monthly",
        r"paid {\field{\*\fldinst HYPERLINK x}{\fldrslt month}}\-ly",
        r"{\info{\author Ann}}{\*\new{\footnote no}}{\listtext 1.\tab}paid monthly",
        r"paid} monthly",
    ],
)
def test_only_what_is_shown_is_read(body):
    assert read(body).text == "paid monthly"


def test_an_aside_does_not_cut_its_sentence():
    box = r"{\shp{\*\shpinst{\sp{\sn a}{\sv 1}}{\shptxt box}}{\shprslt{\*\do{\dptxbxtext box}}}}"
    extract = read(rf"{{\info{{\title Tides}}}}{{\header top}}high{{\footnote note}} {box}water{{\*\annotation why}}")
    assert extract.text == "high water\ntop\nnote\nbox\nwhy"
    assert extract.fields == {"title": "Tides"}


def test_a_cut_is_reported_and_padding_is_not_read():
    assert extracted("a.rtf", r"{\rtf1 high {\b wat").notes == ("its end is missing; read what is there",)
    assert extracted("a.rtf", "\ufeff\n{\\rtf1 high}\0junk").text == "high"
    with pytest.raises(Unreadable, match="nested past the limit"):
        read("{" * 5000)


def test_damage_is_never_a_crash():
    chance = random.Random(0)
    spaced = r"{ } \u -99999 55357 \uc \bin \' e9 \f 2 \* \ \ansicpg \cpg \dbch \af \title \footnote é"
    for _ in range(500):
        assert read("tide " + "".join(chance.choices(spaced.split(), k=20))).text.startswith("tide")
