"""XML of any vocabulary, such as TEI, DocBook or a feed. An element amid text is inline, and any other is a block."""

import html
import re
from typing import Any

from lxml import etree

from vsatool.readers.extractors.typesetting import unwrapped
from vsatool.readers.extractors.web_pages import read_page
from vsatool.readers.extractors.xml_scanning import NestedParagraphs
from vsatool.readers.extracts import Extract, Unreadable, check_size, title_field
from vsatool.readers.files.decoding import decoded

_ENCODING = re.compile(rb"""\s*<\?xml[^<>]*?encoding\s*=\s*["'](?!(?i:utf-?(?:16|32)))([\w:.-]+)""")
_ESCAPED_HTML = re.compile(r"</(?:p|a|b|i|em|strong|div|li|span)>|<(?:br|img)\b")  # as feeds hold it
_READ_AS_TEXT = "its XML cannot be parsed, and was read as plain text"
_LONGEST_ENTITY = 1000  # a name or a sentence, which is not worth repeating as a bomb

# These come after the paragraph that they interrupt.
_ASIDES = {"note", "footnote", "fn", "fw", "del", "rdg", "indexterm", "figure"}
_VARIANTS = {"sic", "orig", "abbr"}  # asides too, within TEI's `choice`
_WHOLE_WORDS = {"p", "para", "div", "head", "title", "l", "line", "item", "li", "list", "cell", "entry", "td", "label"}
_WITHIN_A_LINE = {"p", "para", "l", "s", "hi", "choice", "app", "subst", "w"}  # even if they hold only elements
_JOIN = "\0"  # which XML cannot hold; it takes away the white space around it


def read_xml(data: bytes, encoding: str | None) -> Extract:
    check_size(len(data))
    declared = _ENCODING.match(data)
    markup, notes = decoded(data, encoding, declared[1].decode() if declared else None)
    if not markup.strip():
        return Extract("")
    parser = etree.XMLParser(encoding="utf-8", resolve_entities=False, remove_comments=True, remove_pis=True)
    try:
        root = etree.fromstring(markup.lstrip().encode(), parser)
    except etree.XMLSyntaxError as error:
        if "\0" in markup or "<!ENTITY" in markup:  # it is no text, or not the whole of its text
            raise Unreadable(f"damaged: its XML cannot be read ({error.msg})") from None
        return Extract(markup, notes=(*notes, _READ_AS_TEXT))  # a recovering parser would drop all but the first root
    header = root.find("{*}teiHeader")
    reading = _Reading(root, is_tei=header is not None)
    if header is None:
        return Extract(reading.text_of(root), notes=notes)
    titles, authors = (header.findall(f"{{*}}fileDesc/{{*}}titleStmt/{{*}}{name}") for name in ("title", "author"))
    fields = title_field(reading.text_of(titles[0])) if titles else {}
    author_names = (" ".join(reading.text_of(author).split()) for author in authors)
    fields["author"] = ", ".join(author_names)
    header.clear()
    return Extract(reading.text_of(root), fields, notes=notes)


class _Reading:
    def __init__(self, root: Any, is_tei: bool) -> None:
        self._is_tei = is_tei
        declarations = root.getroottree().docinfo.internalDTD
        entities = declarations.iterentities() if declarations is not None else ()
        self._entities = {entity.name: entity.content or "" for entity in entities}
        self._paragraphs = NestedParagraphs()

    def text_of(self, element: Any) -> str:
        self._paragraphs = NestedParagraphs()
        self._add_block(element)
        return re.sub(f" ?{_JOIN}[ {_JOIN}]*", "", re.sub(" +", " ", self._paragraphs.text()))

    def _add_block(self, element: Any) -> None:
        self._paragraphs.open()
        if not self._is_tei:
            self._add(" ".join([*_data_in_attributes(element), ""]))
        self._add_content(element)
        self._paragraphs.close()

    def _add_content(self, element: Any) -> None:
        name = _name_of(element)
        texts = [element.text, *(child.tail for child in element)]
        has_own_text = any(text and not text.isspace() for text in texts)
        is_line = name in _WITHIN_A_LINE or has_own_text
        self._add(element.text)
        follows_sibling = False
        for child in element:
            child_name = _name_of(child)
            if not child_name:
                self._add(self._entity_text(child.name))
            elif not is_line or child_name in _ASIDES or (name == "choice" and child_name in _VARIANTS):
                self._add_block(child)
            elif child.get("break") == "no":
                self._paragraphs.add(_JOIN)
            else:
                stands_apart = child_name in _WHOLE_WORDS or not (child.text or len(child))
                self._add(" " if stands_apart or follows_sibling else "")
                self._add_content(child)
                self._add(" " if stands_apart else "")
            self._add(child.tail)
            follows_sibling = bool(child_name) and not child.tail and name != "choice"

    def _add(self, text: str | None) -> None:
        if text and _ESCAPED_HTML.search(text):
            text = read_page(text.encode(), None, "utf-8").text
        if text:
            self._paragraphs.add(re.sub(r"\s+", " ", unwrapped(text)))

    def _entity_text(self, name: str) -> str:
        """The file's own entities are expanded one level deep, and others as in HTML. Nothing is fetched."""
        text = html.unescape(self._entities.get(name, f"&{name};")[:_LONGEST_ENTITY])
        return re.sub(r"&[\w.-]+;|<[^<>]*>", " ", text)


def _name_of(node: Any) -> str:
    """An element's name without its namespace. A reference to an entity has none."""
    return node.tag.rpartition("}")[2] if isinstance(node.tag, str) else ""


def _data_in_attributes(element: Any) -> list[str]:
    """The values of an element with no text in it, as in `<sms body="Hi"/>`; of another, those of several words."""
    values = {name: value for name, value in element.items() if name != "style"}
    if values and not any(map(str.strip, element.itertext())):
        return list(values.values())
    values.pop("class", None)
    return [value for name, value in values.items() if " " in value and "}" not in name]
