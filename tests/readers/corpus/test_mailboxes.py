import gzip
import io
import mailbox
import random
from pathlib import Path

import pytest
from readers.mocks import mbox, message

import vsatool
from vsatool.core import limits
from vsatool.readers.formats.corpus.mbox import delivery_time, raw_messages, unwrapped_message

from support import keys, stored_records, write


def cut(data):
    return [unwrapped_message(raw.data) for raw in raw_messages(io.BytesIO(data))]


@pytest.mark.parametrize("block_bytes", [1, 100, 1500, 1 << 20])
def test_messages_are_those_that_the_mailbox_module_was_given(monkeypatch, block_bytes):
    monkeypatch.setattr("vsatool.readers.formats.corpus.mbox._READ_BYTES", block_bytes)
    chance = random.Random(block_bytes)
    lines = [b"From here on", b"", b"From a@b Mon Jan  4 08:00:05 2021", b"caf\xe9 \0", b"words " * 50, b"> From"]
    bodies = [b"\n".join(chance.choices(lines, k=chance.randrange(12))) for _ in range(20)]
    messages = [b"Subject: a\n\n" + body + b"\n" for body in bodies]
    box = mailbox.mbox("box")
    for text in messages:
        box.add(text)
    box.close()
    assert cut(Path("box").read_bytes()) == messages


@pytest.mark.parametrize(
    "separator",
    [
        b"From - Mon Jan 04 08:00:05 2021",
        b"From 1687@xxx Mon Jan 04 08:00:05 +0000 2021",
        b"From ann at example.org  Mon Jan  4 08:00:05 2021",
        b"From ",
    ],
)
@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_the_separators_of_other_programs(separator, newline):
    text = b"Subject: a\n\nFrom 9:00 on Monday\nNote: not escaped\n>>From afar\n"
    data = (2 * (separator + b"\n" + text + b"\n")).replace(b"\n", newline)
    assert cut(data) == 2 * [text.replace(b">>", b">").replace(b"\n", newline)]
    assert delivery_time(data) == (None if separator == b"From " else 1_609_747_205)


@pytest.mark.parametrize("name", ["Inbox", "list.mbox", "2021-January.txt.gz"])
def test_a_document_for_each_message(build, small_shards, name):
    text = mbox(message(f"Note {number}", f">From w{number}") for number in range(1, 9)).encode()
    path = write(f"in/{name}", gzip.compress(text) if name.endswith(".gz") else text)
    path.chmod(0o400)
    for source in (path, "in"):
        index = build("corpus", source)
        assert stored_records(index).all_keys() == [f"{name}#{number}" for number in range(1, 9)]
        assert stored_records(index).body.source.text(2) == "From w3"
        fields = index.query("w3")[0].fields
        assert (fields["path"], fields["subject"], fields["modified"]) == (name, "Note 3", "2021-01-04T08:00:05Z")


def test_a_bad_message_does_not_lose_the_mailbox(monkeypatch):
    monkeypatch.setattr(limits, "RECORD_BYTES", 1 << 20)
    bodies = ["ship", "x" * 70_000, "ship " * 300_000, "ship"]
    report = vsatool.index_corpus(write("Inbox", mbox(message("A", body) for body in bodies)), "s.vsa")
    assert [warning[:15] for warning in report.warnings] == ["skipped Inbox#2", "skipped Inbox#3"]
    assert sorted(keys(vsatool.open("s.vsa").query("ship"))) == ["Inbox#1", "Inbox#4"]


def test_a_message_whose_separator_has_no_time_has_its_date(build):
    [hit] = build("corpus", write("Inbox", "From \n" + message("A", "ship"))).query("ship")
    assert hit.fields["modified"] == "2021-01-04T08:00:00Z"


def test_prose_that_starts_with_from_is_no_mailbox(build):
    assert keys(build("corpus", write("a.txt", "From Monday on\nNote: ships\n")).query("ships")) == ["2"]


def test_a_maildir_with_its_subfolders():
    box = mailbox.Maildir("Maildir")
    box.add(message("Received", "ship"))
    box.add_folder("Sent").add(message("Sent", "ship"))
    write("Maildir/tmp/1.M2.host", message("Half delivered", "ship"))
    write("Maildir/dovecot-uidlist", "3 V1 N2 ship")
    write("Maildir/.git/config", "ship")
    assert vsatool.index_corpus("Maildir", "s.vsa").warnings == ["skipped .git (hidden)"]
    assert sorted(hit.fields["subject"] for hit in vsatool.open("s.vsa").query("ship")) == ["Received", "Sent"]
