"""PowerPoint presentations: each slide in the order shown, with its diagrams and the speaker's notes."""

from vsatool.readers.assembly import document_format
from vsatool.readers.extractors import office
from vsatool.readers.extractors.packages import POWERPOINT, Package, is_package
from vsatool.readers.extractors.xml_scanning import elements_of
from vsatool.readers.extracts import Extract, Extractor
from vsatool.readers.reader import Probe, Rank

_SUFFIXES = {".pptx", ".pptm", ".potx", ".potm", ".ppsx", ".ppsm"}
_OLD_SUFFIXES = {".ppt", ".pps"}
_PARTS_OF_A_SLIDE = ("diagramData", "notesSlide")


def recognises(probe: Probe) -> bool:
    return is_package(probe, POWERPOINT, _SUFFIXES) or office.is_old_binary(probe, _OLD_SUFFIXES)


def extract(data: bytes, encoding: str | None) -> Extract:
    package = office.open_package(data, "PowerPoint", ".pptx")
    parts = []
    for slide in _slides(package):
        parts += [slide, *(link.part for link in package.links(slide) if link.kind in _PARTS_OF_A_SLIDE)]
    parts = list(dict.fromkeys(parts))
    package.check_room_for(parts)
    texts = [office.text_of(package.read(part)) for part in parts]
    return Extract("\n".join(filter(None, texts)), office.fields_of(package))


def _slides(package: Package) -> list[str]:
    presentation = package.top_part("officeDocument", "ppt/presentation.xml")
    targets = {link.id: link.part for link in package.links(presentation)}
    slides = []
    for entry in elements_of(package.read(presentation), "sldId"):
        link_ids = [value for key, value in entry.attributes.items() if key.endswith(" id")]
        slides += [targets[link_id] for link_id in link_ids if link_id in targets]
    return list(dict.fromkeys(slides))


EXTRACTOR = Extractor("pptx", extract)
FORMAT = document_format(Rank.CERTAIN, recognises, EXTRACTOR)
