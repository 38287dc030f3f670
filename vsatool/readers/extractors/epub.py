"""EPUB books, in the order of their spine."""

from vsatool.core.errors import shown
from vsatool.readers.extractors.packages import Package, linked_part
from vsatool.readers.extractors.web_pages import read_page
from vsatool.readers.extractors.xml_scanning import elements_of, title_in
from vsatool.readers.extracts import Extract, Unreadable

_CONTAINER, _ENCRYPTION = "META-INF/container.xml", "META-INF/encryption.xml"
_PICTURES = ("image/png", "image/jpeg", "image/gif", "image/webp")


def read_book(data: bytes, encoding: str | None) -> Extract:
    package = Package(data, "an EPUB book")
    roots = elements_of(package.read(_CONTAINER), "rootfile")
    if not roots:
        raise package.damaged()
    root = roots[0].get("full-path")
    contents = package.read(root)
    chapters = [linked_part(root, link) for link in _spine(contents)]
    if not _encrypted_parts(package).isdisjoint(chapters):  # a book that is free to read may still hide its fonts
        raise Unreadable("protected by DRM")
    present = [chapter for chapter in chapters if chapter in package]
    if not present:
        raise package.damaged()
    package.check_room_for(present)
    texts = [read_page(package.read(chapter), None).text for chapter in present]
    missing = [chapter for chapter in chapters if chapter not in package]
    notes = [f"lacks {len(missing):,} of its chapters, first {shown(missing[0])}"] if missing else []
    return Extract("\n".join(filter(None, texts)), title_in(contents), notes=tuple(notes))


def _spine(contents: bytes) -> list[str]:
    """The links to the chapters, each once."""
    links = {}
    for item in elements_of(contents, "item"):
        if item.get("media-type") not in _PICTURES:
            links[item.get("id")] = item.get("href").partition("#")[0]
    ids = [reference.get("idref") for reference in elements_of(contents, "itemref")]
    return list(dict.fromkeys(links[item_id] for item_id in ids if item_id in links))


def _encrypted_parts(package: Package) -> set[str]:
    if _ENCRYPTION not in package:
        return set()
    references = elements_of(package.read(_ENCRYPTION), "CipherReference")
    return {linked_part("", reference.get("URI")) for reference in references}
