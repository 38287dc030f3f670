"""Documents that are zip files of XML: telling which type one is, and reading its parts within the limits."""

import io
import posixpath
import re
from collections.abc import Collection
from typing import IO, NamedTuple
from urllib.parse import unquote
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from vsatool.readers.extractors.xml_scanning import elements_of
from vsatool.readers.extracts import LOCKED, Unreadable, check_size
from vsatool.readers.files.archives import ENCRYPTED, ZIP_FAULTS
from vsatool.readers.files.sources import Source

_TYPES_BY_PART = {"word/document.xml": "docx", "ppt/presentation.xml": "pptx", "xl/workbook.xml": "workbook"}
_TYPES_BY_MEDIA_TYPE = {  # that of an Office file's main part, whatever that is called, or else the file's own
    rb"(wordprocessingml|ms-word)[\w.]{1,60}\.main\b": "docx",
    rb"(presentationml|ms-powerpoint)[\w.]{1,60}\.main\b": "pptx",
    rb"(spreadsheetml|ms-excel)[\w.]{1,60}\.main\b": "workbook",
    rb"\Aapplication/epub\+zip": "epub",
    rb"\Aapplication/vnd.oasis.opendocument.text": "odt",
    rb"\Aapplication/vnd.oasis.opendocument.presentation": "odp",
    rb"\Aapplication/vnd.oasis.opendocument.spreadsheet": "workbook",
}
_TYPES_PART, _TYPES_BYTES = "[Content_Types].xml", 1 << 20


def package_type(source: Source) -> str | None:
    """The type of document that a zip is, if any."""
    with source.open() as file:
        try:
            archive = ZipFile(file)
            names = set(archive.namelist())
            for part, type_ in _TYPES_BY_PART.items():
                if part in names:
                    return type_
            media_types = _read(archive, _TYPES_PART if _TYPES_PART in names else "mimetype", _TYPES_BYTES)
        except (*ZIP_FAULTS, KeyError, Unreadable):
            return None
    return next((type_ for pattern, type_ in _TYPES_BY_MEDIA_TYPE.items() if re.search(pattern, media_types)), None)


def _read(archive: ZipFile, name: str, size: int) -> bytes:
    """Unpacks no more than `size` bytes, which `zipfile` can promise only for the two methods that documents use."""
    entry = archive.getinfo(name)
    if entry.flag_bits & ENCRYPTED:
        raise Unreadable(LOCKED)
    if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise Unreadable("zipped by a method that documents do not use")
    with archive.open(entry) as part:
        return part.read(size)


class Link(NamedTuple):
    """A relationship of the Open Packaging Conventions."""

    id: str
    kind: str  # the end of its type, which is the same in strict and transitional files
    part: str


class Package:
    def __init__(self, data: bytes, what: str, outer: "Package | None" = None) -> None:
        """`what` is for messages: "a Word document". The parts of one within another count towards the same limit."""
        self.what = what
        self.depth: int = outer.depth + 1 if outer else 0
        self._outermost: Package = outer._outermost if outer else self
        try:
            self.archive = ZipFile(io.BytesIO(data))
        except ZIP_FAULTS:
            raise self.damaged() from None
        self._entries = {_name_key(entry.filename): entry for entry in self.archive.infolist()}
        self._unpacked_bytes = 0

    def __contains__(self, name: str) -> bool:
        return _name_key(name) in self._entries

    def damaged(self) -> Unreadable:
        return Unreadable(f"damaged, or not {self.what}")

    def check_room_for(self, names: Collection[str]) -> None:
        """Refuses parts that are too large together, before any is unpacked."""
        sizes = [self._entries[_name_key(name)].file_size for name in names if name in self]
        check_size(self._outermost._unpacked_bytes + sum(sizes))

    def read(self, name: str) -> bytes:
        if name not in self:
            raise self.damaged()
        self.check_room_for([name])
        entry = self._entries[_name_key(name)]
        self._outermost._unpacked_bytes += entry.file_size
        try:
            return _read(self.archive, entry.filename, entry.file_size)
        except ZIP_FAULTS:
            raise self.damaged() from None

    def open(self, name: str) -> IO[bytes]:
        """A stream of a part, for a caller that has limits of its own."""
        return self.archive.open(self._entries[_name_key(name)])

    def links(self, part: str) -> list[Link]:
        """The links from a part to others. Those of the part with no name are the package's own."""
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        entries = elements_of(self.read(listing), "Relationship") if listing in self else []
        return [
            Link(entry.get("Id"), posixpath.basename(entry.get("Type")), linked_part(part, entry.get("Target")))
            for entry in entries
            if entry.get("TargetMode") != "External"
        ]

    def top_part(self, kind: str, usual_name: str) -> str:
        for link in self.links(""):
            if link.kind == kind and link.part in self:
                return link.part
        return usual_name

    def media_type(self, part: str) -> str:
        types = elements_of(self.read(_TYPES_PART), "Default", "Override") if _TYPES_PART in self else []
        by_name = {_name_key(entry.get("PartName") or entry.get("Extension")): entry for entry in types}
        key = _name_key(part)
        extension = key.rpartition(".")[2]
        entry = by_name.get(key) or by_name.get(extension)
        return entry.get("ContentType").lower() if entry else ""


def _name_key(name: str) -> str:
    return unquote(name).replace("\\", "/").lstrip("/").lower()


def linked_part(part: str, link: str) -> str:
    """The name of the part to which a link in another one leads."""
    path = unquote(link.partition("#")[0]).replace("\\", "/")
    return posixpath.normpath(posixpath.join(posixpath.dirname(part), path)).lstrip("/")
