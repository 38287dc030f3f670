"""What is known of the file that a document comes from. These become its fields."""

from msgspec import Struct

from vsatool.readers.files.sources import Source

PLAIN_TEXT = "text"  # the type of a file that has no suffix


class FileFacts(Struct, frozen=True, gc=False):
    path: str
    type: str | None = None  # a record has nothing but a path
    size: int | None = None  # bytes
    modified: int | None = None  # seconds since 1970
    extracted: dict[str, str] | None = None  # such as its title

    def identity(self) -> tuple[object, object]:
        """A new modification time alone must not have the text indexed again."""
        return (self.path, self.type, self.size, self.extracted), self.modified


def facts_of(source: Source, type_: str | None = None) -> FileFacts:
    """Unless a format names it, the type is the file's suffix."""
    path = source.label if source.path else ""
    return FileFacts(path, type_ or source.suffix[1:] or PLAIN_TEXT, source.stored_size, source.modified)
