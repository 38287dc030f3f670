"""Where a model's files lie on this machine, and whether they are the right ones. Nothing here uses the network."""

import hashlib
import os
import shlex
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from xxhash import xxh3_128

from vsatool.core.errors import VsaError
from vsatool.store.encoder_model import EncoderModel


def hub_cache() -> str:
    """The hub's cache folder, by the rules of huggingface_hub, which is too slow for a query to import."""
    variables = os.environ
    home = variables.get("HF_HOME", os.path.join(variables.get("XDG_CACHE_HOME", "~/.cache"), "huggingface"))
    cache = variables.get("HF_HUB_CACHE", variables.get("HUGGINGFACE_HUB_CACHE", os.path.join(home, "hub")))
    return os.path.expandvars(os.path.expanduser(cache))


def repository_folder(name: str) -> str:
    return os.path.join(hub_cache(), "models--" + name.replace("/", "--"))


def snapshot_folder(name: str, revision: str) -> str:
    return os.path.join(repository_folder(name), "snapshots", revision)


def named_revision(name: str, reference: str) -> str | None:
    try:
        return Path(repository_folder(name), "refs", reference).read_text(encoding="ascii")
    except (OSError, UnicodeError):
        return None


def cached_revisions(name: str) -> list[str]:
    """The revisions that any program has fetched, whole or in part: the branch `main` first, and then the newest."""
    main = named_revision(name, "main")
    snapshots = sorted(Path(repository_folder(name)).glob("snapshots/*/"), key=os.path.getmtime, reverse=True)
    revisions = [snapshot.name for snapshot in snapshots]
    return sorted(revisions, key=lambda revision: revision != main)


def usual_folder(model: EncoderModel) -> str:
    return model.name if model.revision is None else snapshot_folder(model.name, model.revision)


def holds(folder: str, files: Iterable[str]) -> bool:
    return all(os.path.isfile(os.path.join(folder, file)) for file in files)


def digest_of(folder: str, files: Iterable[str]) -> str:
    whole = xxh3_128()
    new_digest: Callable[[], Any] = xxh3_128
    for file in files:
        path = os.path.join(folder, file)
        try:
            with open(path, "rb") as stream:
                whole.update(hashlib.file_digest(stream, new_digest).digest())
        except OSError as error:
            raise VsaError(f"{path}: cannot be read: {error.strerror}") from None
    return whole.hexdigest()


def cached_copy(model: EncoderModel) -> str | None:
    """The folder of any revision in the hub's cache that has the very files of this model."""
    revisions = [] if model.revision is None else cached_revisions(model.name)
    for revision in revisions:
        folder = snapshot_folder(model.name, revision)
        if holds(folder, model.files) and digest_of(folder, model.files) == model.digest:
            return folder
    return None


def checked_folder(model: EncoderModel, store_path: str | None = None) -> str:
    """The model's usual folder, a folder of the same name beside a store that has moved, or a copy in the cache."""
    candidates = [usual_folder(model)]
    if store_path is not None:
        candidates.append(os.path.join(os.path.dirname(os.path.realpath(store_path)), os.path.basename(model.name)))
    present = [folder for folder in candidates if holds(folder, model.files)]
    for folder in present:
        if digest_of(folder, model.files) == model.digest:
            return folder
    if copy := cached_copy(model):
        return copy
    subject = f"the encoder {model.name}" if store_path is None else f"{store_path}: its encoder, {model.name},"
    if present:
        raise VsaError(f"{subject} differs from the model that is now in {present[0]}; {_remedy(model, True)}")
    raise VsaError(f"{subject} is not on this machine; {_remedy(model, False)}")


def _remedy(model: EncoderModel, is_altered: bool) -> str:
    if model.revision is None:
        return "put that model's folder there, or beside the store; or build the store again"
    command = ["hf", "download", model.name, *model.files, "--revision", model.revision]
    if is_altered:
        command.append("--force-download")
    return f"fetch it with: {shlex.join(command)}"
