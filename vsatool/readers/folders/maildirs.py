"""Which entries of a folder are a Maildir's own, and which of its hidden ones hold mail."""

import os
from collections.abc import Collection

_BOOKKEEPING = (b"dovecot", b"courier", b"maildirfolder", b"maildirsize", b"subscriptions", b".uidvalidity", b".mbsync")


def is_maildir(names: Collection[bytes]) -> bool:
    """By the names of a folder's entries. An archive or git may have dropped one of the three that was empty."""
    return b"cur" in names and (b"new" in names or b"tmp" in names)


def holds_no_mail(name: bytes) -> bool:
    """For an entry of a Maildir. What lies in `tmp` is still being delivered."""
    return name == b"tmp" or name.startswith(_BOOKKEEPING)


def is_mail_folder(path: bytes) -> bool:
    """For a hidden entry of a Maildir, such as `.Sent`."""
    return any(os.path.isdir(os.path.join(path, name)) for name in (b"cur", b"new"))
