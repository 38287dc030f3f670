import random

import pytest

import vsatool
from vsatool.readers.files.decoding import Recoder, decoded

from support import write


@pytest.mark.parametrize(
    "label, data, text",
    [
        ("shift_jis", "①髙橋".encode("cp932"), "①髙橋"),
        ("x-sjis", "①".encode("cp932"), "①"),
        ("euc-kr", "똠방각하".encode("cp949"), "똠방각하"),
        ("big5", "嘅".encode("big5hkscs"), "嘅"),
        ("gb2312", "王㛃".encode("gb18030"), "王㛃"),
        ("x-gbk", "王㛃".encode("gb18030"), "王㛃"),
        ("ISO-2022-JP", b"\x1b(I6\x1b$B-!|b66\x1b(B", "ｶ①髙橋"),
        ("euc-jp", b"\xad\xa1\xfc\xe2\xb6\xb6", "①髙橋"),
        ("latin1", b"c\x9cur\x81", "cœur\x81"),
    ],
)
def test_a_charset_has_the_characters_that_browsers_add_to_it(label, data, text):
    assert decoded(data, None, declared=label) == (text, ())
    assert decoded(data, encoding=label) == (text, ())


def test_utf8_and_cp1252_may_be_mixed_wherever_the_blocks_end():
    chance = random.Random(0)
    for _ in range(200):
        words = chance.choices(["ship ", "café ", "€5 ", "Orléans ", "“so” "], k=20)
        data = b"".join(word.encode(chance.choice(["utf-8", "cp1252"])) for word in words)
        size = chance.randrange(1, 30)
        blocks = [data[start : start + size] for start in range(0, len(data), size)]
        recoder = Recoder(None)
        text = "".join(words).encode()
        assert b"".join(map(recoder.recode, [*blocks, b""])) == text
        assert recoder.met_stray == (data != text)


@pytest.mark.parametrize("damage", [b"\xe9", b"\x80\xdc", b"\x00\xd8a\x00"])
def test_damaged_utf16_is_not_taken_for_cp1252(damage):
    with pytest.raises(vsatool.VsaError, match="not valid as utf-16"):
        vsatool.index_corpus(write("a.txt", "ship".encode("utf-16") + damage), "s.vsa")


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("a.txt", "{}"),
        ("a.html", "<p>{}</p>"),
        ("a.srt", "1\n00:00:01,000 --> 00:00:02,000\n{}\n"),
        ("a.eml", "From: ann@example.org\nSubject: a\n\n{}\n"),
    ],
)
def test_cp1252_is_read_and_reported_in_any_document(name, form):
    write(f"in/{name}", form.format("Orléans").encode("cp1252"))
    write(f"in/clean-{name}", form.format("Zürich").encode())
    [warning] = vsatool.index_corpus("in", "s.vsa").warnings
    assert warning.startswith(f"{name}: bytes that are not UTF-8")
    assert [hit.key for hit in vsatool.open("s.vsa").query("Orléans")] == [name]
