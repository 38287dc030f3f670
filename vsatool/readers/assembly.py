"""From entries to one batch of documents, and the reader of every format that has an `Extractor`."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, groupby
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from vsatool.core import limits
from vsatool.core.batch import Batch, Places
from vsatool.core.errors import VsaError
from vsatool.readers.batching import joined
from vsatool.readers.extraction import Extraction, Outcome, Request, too_large
from vsatool.readers.extracts import Extractor
from vsatool.readers.files import notes
from vsatool.readers.files.notes import FileNote
from vsatool.readers.files.shards import HeldBytes
from vsatool.readers.files.sources import FileFacts, facts_of
from vsatool.readers.pieces import Entry, FileText, PartOfFiles, Unextracted, check_field, check_words, clue_to_path
from vsatool.readers.reader import (
    NO_LINES,
    PAGES,
    DocumentLayout,
    DocumentPart,
    DocumentReader,
    Documents,
    Format,
    KeptExtract,
    Probe,
    Rank,
)

_READ_BYTES = 1 << 20

PLAIN_SUFFIXES = {".txt", ".md"}  # in which markup is what the writer meant to show


class Assembled(NamedTuple):
    pieces: list[Documents]  # at least one
    file_notes: list[FileNote]
    extracts: list[KeptExtract]

    def joined(self) -> Documents:
        pieces = self.pieces
        first, last = pieces[0], pieces[-1]
        has_files = any(piece.files for piece in pieces)
        return Documents(
            keys=list(chain.from_iterable(piece.keys for piece in pieces)),
            texts=list(chain.from_iterable(piece.texts for piece in pieces)),
            fields=joined([piece.fields for piece in pieces]),
            name=first.name if first.name == last.name else "",
            notes=tuple(dict.fromkeys(note for piece in pieces for note in piece.notes)),
            file_notes=(*self.file_notes, *(note for piece in pieces for note in piece.file_notes)),
            has_numbered_keys=any(piece.has_numbered_keys for piece in pieces),
            first_lines=list(chain.from_iterable(map(_first_lines, pieces))),
            files=list(chain.from_iterable(map(_files, pieces))) if has_files else (),
            extracts=self.extracts,
        )


class StandalonePart(PartOfFiles):
    """A part of files that can also be read by itself, as a `DocumentPart` is."""

    def read(self) -> Documents:
        return assembled(self.entries(), Extraction(), {}).joined()


def assembled(entries: Iterable[Entry], extraction: Extraction, known: Mapping[bytes, Outcome]) -> Assembled:
    """`known` are the outcomes of an earlier build, by the digests of what was extracted."""
    entries = list(entries)
    unextracted = [entry for entry in entries if isinstance(entry, Unextracted)]
    outcomes = _outcomes(unextracted, extraction, known)
    assembly = _Assembly()
    for entry in entries:
        if isinstance(entry, FileNote):
            assembly.file_notes.append(entry)
        elif isinstance(entry, Unextracted):
            assembly.add_extracted(entry, outcomes[_task_of(entry)])
        else:
            assembly.add(entry)
    return Assembled(list(assembly.pieces()), assembly.file_notes, assembly.extracts)


def _task_of(entry: Unextracted) -> tuple[bytes, str]:
    """The same bytes under another suffix may be read in another way."""
    return entry.digest, entry.request.extractor.type


def _outcomes(
    entries: Sequence[Unextracted], extraction: Extraction, known: Mapping[bytes, Outcome]
) -> dict[tuple[bytes, str], Outcome]:
    outcomes = {(digest, outcome.type): outcome for digest, outcome in known.items()}
    requests = {_task_of(entry): entry.request for entry in entries if _task_of(entry) not in outcomes}
    fresh = map(_without_long_words, extraction.run(list(requests.values())))
    return outcomes | dict(zip(requests, fresh, strict=True))


def _without_long_words(outcome: Outcome) -> Outcome:
    try:
        check_words(outcome.text, "")
        for cell in outcome.fields.values():
            check_field(cell, "")
    except VsaError as error:
        return Outcome(outcome.type, fault=error.message.marked.removeprefix(": "))
    return outcome


class _Assembly:
    def __init__(self) -> None:
        self.file_notes: list[FileNote] = []
        self.extracts: list[KeptExtract] = []
        self._contents: list[Documents | FileText] = []
        self._documents = 0
        self._has_messages = False

    def add(self, content: Documents | FileText) -> None:
        self._contents.append(content)
        self._documents += 1 if isinstance(content, FileText) else len(content.keys)

    def add_extracted(self, entry: Unextracted, outcome: Outcome) -> None:
        self._has_messages |= entry.is_numbered
        if not outcome.may_pass:
            clue = clue_to_path(entry.holder or entry.facts.path)
            self.extracts.append(KeptExtract(entry.digest, clue, self._documents, replace(outcome, text=b"")))
        if outcome.fault and entry.name_if_alone:
            raise VsaError(f"{entry.name_if_alone}: {outcome.fault}")
        if outcome.fault:
            self.file_notes.append(notes.skipped(entry.key, outcome.fault, outcome.may_pass))
            return
        self.file_notes += [FileNote(entry.key, note) for note in outcome.notes]
        facts = replace(entry.facts, extracted=outcome.fields)
        self.add(FileText(entry.key, outcome.text, PAGES if outcome.is_paged else NO_LINES, facts))

    def pieces(self) -> Iterator[Documents]:
        for is_file, run in groupby(self._contents, lambda content: isinstance(content, FileText)):
            contents = list(run)
            yield from (content for content in contents if isinstance(content, Documents))
            if is_file:
                yield self._as_documents([content for content in contents if isinstance(content, FileText)])
        if not self._contents:
            yield self._as_documents([])

    def _as_documents(self, files: list[FileText]) -> Documents:
        keys = [file.key for file in files]
        places = Places(keys, np.arange(len(keys)), np.ones(len(keys), np.int64), ["line"] * len(keys))
        return Documents(
            keys=keys,
            texts=[file.text for file in files],
            fields=Batch({}, places),
            has_numbered_keys=self._has_messages,
            first_lines=[file.first_line for file in files],
            files=[file.facts for file in files],
        )


def _first_lines(piece: Documents) -> Sequence[int]:
    return piece.first_lines or [NO_LINES] * len(piece.keys)


def _files(piece: Documents) -> Sequence[FileFacts | None]:
    return piece.files or [None] * len(piece.keys)


def document_format(rank: Rank, recognises: Callable[[Probe], bool], extractor: Extractor) -> Format:
    return Format(rank, recognises, partial(ExtractedReader, extractor), read_in_folders=True, extractor=extractor)


class ExtractedReader(DocumentReader):
    def __init__(self, extractor: Extractor, probe: Probe) -> None:
        super().__init__(probe.source)
        self.extractor = extractor
        self.is_alone = probe.alone

    def document_parts(self, part_bytes: int, layout: DocumentLayout) -> Iterator[DocumentPart]:
        yield _File(self, HeldBytes(self._content(), self.source.place_at(0)))

    def _content(self) -> bytes:
        """The file's bytes, within the limit, since a compressed file may unpack to any size."""
        blocks = []
        size = 0
        with self.source.open() as file:
            while block := file.read(_READ_BYTES):
                blocks.append(block)
                size += len(block)
                if size > limits.RECORD_BYTES:
                    raise VsaError(f"{self.source.name}: {too_large()}")
        return b"".join(blocks)


class _File(StandalonePart):
    def __init__(self, reader: ExtractedReader, content: HeldBytes) -> None:
        source = reader.source
        self._extractor = reader.extractor
        self._content = content
        self._encoding = source.encoding
        self._key = source.label
        self._name_if_alone = source.name if reader.is_alone else None
        self._facts = facts_of(source, reader.extractor.type)
        self.size = content.size

    def identity(self) -> tuple[object, object]:
        facts, modified = self._facts.identity()
        return (self._key, self._content.digest, facts), modified

    def clues(self) -> Iterable[bytes]:
        return [self._content.digest]

    def entries(self) -> Iterator[Entry]:
        request = Request(self._extractor, self._content.fetch(), self._encoding)
        yield Unextracted(self._key, request, self._content.digest, self._facts, self._name_if_alone)
