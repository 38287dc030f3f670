"""From entries to one batch of documents, and the reader of every format that has an `Extractor`."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, groupby, islice
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from vsatool.core import limits
from vsatool.core.batch import Batch, Cells, Places
from vsatool.core.errors import VsaError
from vsatool.readers.batching import joined, respelt
from vsatool.readers.extraction import Extraction, Outcome, Request, too_large
from vsatool.readers.extracts import Extractor
from vsatool.readers.files.notes import FileNote, skipped
from vsatool.readers.files.shards import HeldBytes
from vsatool.readers.files.sources import FileFacts, facts_of
from vsatool.readers.pieces import Entry, FileText, Piece, Unextracted, check_cells, check_words, clue_to_path, ready
from vsatool.readers.reader import (
    MOST_FIELDS,
    NO_LINES,
    PAGES,
    TOO_MANY_FIELDS,
    DocumentLayout,
    DocumentReader,
    Documents,
    Format,
    KeptExtract,
    Probe,
    Rank,
)
from vsatool.readers.typed_cells import typed_cells


class CorpusPart(NamedTuple):
    """A piece of one large source, or several small ones, that a worker can read by itself. It can be pickled."""

    pieces: list[Piece]
    field_names: list[str]  # that are known before reading
    with_fields: bool
    extraction: Extraction
    known: Mapping[bytes, Outcome] | None = None  # what an earlier build extracted, by the digest of its bytes

    def clues(self) -> Iterable[bytes]:
        return chain.from_iterable(piece.clues() for piece in self.pieces)

    def read(self) -> Documents:
        entries = [entry for piece in self.pieces for entry in piece.read()]
        unextracted = [entry for entry in entries if isinstance(entry, Unextracted)]
        entries, extracts = _extracted(entries, self._outcomes(unextracted))
        file_notes = [entry for entry in entries if isinstance(entry, FileNote)]
        runs = list(_runs_of_documents(entries)) or [_as_documents([])]
        fields, notes = _joined_fields([self._fields_of(run) for run in runs])
        first_lines = chain.from_iterable(run.first_lines or [NO_LINES] * len(run.keys) for run in runs)
        files = chain.from_iterable(run.files or [None] * len(run.keys) for run in runs)
        has_messages = any(entry.is_numbered for entry in unextracted)
        return Documents(
            keys=list(chain.from_iterable(run.keys for run in runs)),
            texts=list(chain.from_iterable(run.texts for run in runs)),
            fields=fields,
            name=runs[0].name if runs[0].name == runs[-1].name else "",
            notes=tuple(dict.fromkeys(chain(*(run.notes for run in runs), notes))),
            file_notes=tuple(chain(file_notes, *(run.file_notes for run in runs))),
            has_numbered_keys=has_messages or any(run.has_numbered_keys for run in runs),
            first_lines=list(first_lines),
            files=list(files) if any(run.files for run in runs) else (),
            extracts=extracts,
        )

    def _outcomes(self, entries: Sequence[Unextracted]) -> dict[tuple[bytes, str], Outcome]:
        outcomes = {(digest, outcome.type): outcome for digest, outcome in (self.known or {}).items()}
        requests = {entry.task: entry.request for entry in entries if entry.task not in outcomes}
        fresh = map(_without_long_words, self.extraction.run(list(requests.values())))
        return outcomes | dict(zip(requests, fresh, strict=True))

    def _fields_of(self, run: Documents) -> Batch:
        places = run.fields.places
        columns = run.fields.columns | _properties(run.files) if self.with_fields else {}
        return respelt(Batch(columns, places), self.field_names) if columns else Batch({}, places)


def _without_long_words(outcome: Outcome) -> Outcome:
    try:
        check_words(outcome.text, "")
        check_cells(outcome.fields.values(), "")
    except VsaError as error:
        return Outcome(outcome.type, fault=error.message.marked.removeprefix(": "))
    return outcome


def _extracted(
    entries: list[Entry], outcomes: Mapping[tuple[bytes, str], Outcome]
) -> tuple[list[Entry], list[KeptExtract]]:
    """The entries with each file's text and notes in place of its bytes, and what a later build needs to know."""
    done: list[Entry] = []
    extracts = []
    documents = 0
    for entry in entries:
        if not isinstance(entry, Unextracted):
            done.append(entry)
            documents += len(entry.keys) if isinstance(entry, Documents) else isinstance(entry, FileText)
            continue
        outcome = outcomes[entry.task]
        if not outcome.may_pass:
            clue = clue_to_path(entry.holder or entry.facts.path)
            extracts.append(KeptExtract(entry.digest, clue, documents, replace(outcome, text=b"")))
        if outcome.fault and entry.name_if_alone:
            raise VsaError(f"{entry.name_if_alone}: {outcome.fault}")
        if outcome.fault:
            done.append(skipped(entry.key, outcome.fault, outcome.may_pass))
            continue
        done += [FileNote(entry.key, note) for note in outcome.notes]
        facts = replace(entry.facts, extracted=outcome.fields)
        done.append(FileText(entry.key, outcome.text, PAGES if outcome.is_paged else NO_LINES, facts))
        documents += 1
    return done, extracts


def _runs_of_documents(entries: list[Entry]) -> Iterator[Documents]:
    filled = (entry for entry in entries if not isinstance(entry, FileNote))
    for kind, group in groupby(filled, type):
        run: list[Any] = list(group)
        yield from [_as_documents(run)] if kind is FileText else run


def _as_documents(files: list[FileText]) -> Documents:
    keys = [file.key for file in files]
    places = Places(keys, np.arange(len(keys)), np.ones(len(keys), np.int64), ["line"] * len(keys))
    return Documents(
        keys=keys,
        texts=[file.text for file in files],
        fields=Batch({}, places),
        has_numbered_keys=False,
        first_lines=[file.first_line for file in files],
        files=[file.facts for file in files],
    )


def _properties(files: Sequence[FileFacts | None]) -> dict[str, Cells]:
    """The fields that files make up for themselves. One more than the limit is enough to show that it was passed."""
    by_file = [(file and file.properties) or {} for file in files]
    names = islice(dict.fromkeys(chain.from_iterable(by_file)), MOST_FIELDS + 1)
    return {name: typed_cells([properties.get(name) for properties in by_file]) for name in names}


def _joined_fields(batches: list[Batch]) -> tuple[Batch, list[str]]:
    """The fields within the limit, and a note if there were more."""
    names = list(dict.fromkeys(name for batch in batches for name in batch.columns))
    kept = set(names[:MOST_FIELDS])
    narrowed = []
    for batch in batches:
        columns = {name: cells for name, cells in batch.columns.items() if name in kept}
        narrowed.append(Batch(columns, batch.places))
    return joined(narrowed), [TOO_MANY_FIELDS] if len(names) > MOST_FIELDS else []


def document_format(rank: Rank, recognises: Callable[[Probe], bool], extractor: Extractor) -> Format:
    return Format(rank, recognises, partial(ExtractedReader, extractor), read_in_folders=True, extractor=extractor)


class ExtractedReader(DocumentReader):
    def __init__(self, extractor: Extractor, probe: Probe) -> None:
        super().__init__(probe.source)
        self._extractor = extractor
        self._is_alone = probe.alone

    def document_parts(self, part_bytes: int, layout: DocumentLayout) -> Iterator[Piece]:
        source, extractor = self.source, self._extractor
        content = HeldBytes(source.whole(limits.RECORD_BYTES, too_large()), source.place_at(0))
        facts = facts_of(source, extractor.type)
        request = Request(extractor, b"", source.encoding)
        entry = Unextracted(source.label, request, content.digest, facts, source.name if self._is_alone else None)
        lasting_facts, status = facts.identity()
        identity = (source.label, content.digest, lasting_facts), status
        yield Piece(content.size, partial(_with_data, entry, content), identity, ready([content.digest]))


def _with_data(entry: Unextracted, content: HeldBytes) -> list[Entry]:
    return [replace(entry, request=entry.request._replace(data=content.fetch()))]
