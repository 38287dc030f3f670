"""From what the user names to a model that is on this machine and ready to use.

This is the only code in vsatool that reaches the internet, to fetch a model from the Hugging Face hub.
"""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from vsatool.core.arrays import Floats
from vsatool.core.errors import VsaError, setting
from vsatool.meaning import model_files, runtime
from vsatool.meaning.configuration import Configuration
from vsatool.meaning.encoder import CENTRE_TYPE, Encoder
from vsatool.meaning.model_files import holds, hub_cache, snapshot_folder, usual_folder
from vsatool.store.encoder_model import EncoderModel

Announce = Callable[[str], None]

DEFAULT_MODEL = EncoderModel(
    name="Xenova/all-MiniLM-L6-v2",
    revision="751bff37182d3f1213fa05d7196b954e230abad9",
    digest="1c49cf670a4fd2c31ae922f1bfc71ef2",
    network=("onnx/model_quantized.onnx",),
    max_tokens=256,
)

_PINNED = "vsatool"  # among the cache's `refs`: the revision of which all that is needed has been fetched
_HUB_NAME = r"\w[\w.-]*/\w[\w.-]*"

_HIGHEST_COSINE_LEFT_ALONE = 0.15  # between unrelated texts, on average

UNRELATED_TEXTS = (
    "The committee put off its vote on the budget until spring.",
    "Simmer the lentils with cumin, and stir in the spinach at the end.",
    "stainless steel garden hose connector",
    "A late penalty sent the visitors into the semi-final.",
    "The patient was given antibiotics for a chest infection, and went home after three days.",
    "How do I reset a forgotten password?",
    "Glaciers carved these valleys during the last ice age.",
    "violin sonata in a minor key",
    "Shares fell sharply after the bank cut its forecast.",
    "The tenant must give two months' notice in writing.",
    "She folded the letter, put out the lamp, and listened to the rain.",
    "Every bounded sequence of real numbers has a convergent subsequence.",
    "cheap flights and hotels",
    "Owls hunt at night, mostly by ear.",
    "The compiler reports an error when a variable is used before it is assigned.",
    "Thanks for your message; I am away until Monday.",
    "The empire was divided among the king's three sons, who were soon at war with each other.",
    "cotton shirt with long sleeves",
    "Check the tyre pressure and the oil before a long drive.",
    "Why do toddlers refuse to sleep?",
    "The telescope found water vapour around a distant planet.",
    "Wheat yields dropped in the drought, and many farmers sold their cattle.",
    "a dull sequel with a fine cast",
    "Monks gather in the temple at dawn to pray.",
    "The catalyst lowers the temperature at which the polymer forms.",
    "Pupils sit their grammar examination in June.",
    "furniture",
    "The bridge rests on concrete piers, which were sunk twelve metres into the river bed.",
    "Police arrested two men after a burglary at a jeweller's.",
    "portrait in oils",
    "My parcel came late and the box was crushed, so I want a refund.",
    "Is free will compatible with determinism?",
)


class Chosen(NamedTuple):
    model: EncoderModel
    notes: list[str]  # what had to be guessed


def choose_model(wanted: str | None, announce: Announce | None = None) -> Chosen:
    """`wanted` is a folder, a name on the hub, or None for the default. Only what is missing is fetched."""
    runtime.import_onnxruntime()  # so that a missing extra is reported before anything is fetched
    runtime.library("tokenizers")
    if wanted is not None and os.path.isdir(wanted):
        return _completed(_on_disk(os.path.abspath(wanted), revision=None))
    if wanted is None or wanted == DEFAULT_MODEL.name:
        fetch_if_missing(DEFAULT_MODEL, announce)
        model_files.checked_folder(DEFAULT_MODEL)
        return Chosen(DEFAULT_MODEL, [])
    if not re.fullmatch(_HUB_NAME, wanted, re.ASCII):
        raise VsaError(f"{setting('encoder', wanted)}: is neither a folder nor a name on the hub, such as OWNER/MODEL")
    runtime.library("onnx")  # which the default model does without
    return _completed(_on_hub(wanted, announce))


def fetch_if_missing(model: EncoderModel, announce: Announce | None = None) -> None:
    if model.revision is None or holds(usual_folder(model), model.files) or model_files.cached_copy(model):
        return
    _fetch(model.name, model.revision, model.files, announce)
    if model == DEFAULT_MODEL:
        _pin(model.name, model.revision)


def _on_disk(name: str, revision: str | None) -> EncoderModel:
    folder = name if revision is None else snapshot_folder(name, revision)
    configuration = Configuration(name, folder, has=lambda file: holds(folder, [file]), fetch=lambda file: None)
    return _with_weights(configuration.model(revision))


def _on_hub(name: str, announce: Announce | None) -> EncoderModel:
    revision = model_files.named_revision(name, _PINNED)
    if revision and os.path.isdir(snapshot_folder(name, revision)):
        model = _on_disk(name, revision)
        _fetch(name, revision, model.files, announce)
        return model
    try:
        with _hub(name) as hub:
            listing = hub.model_info(name, timeout=30)
    except VsaError:  # the hub is asked first, since it alone knows whether another program fetched all the settings
        for revision in model_files.cached_revisions(name):
            with suppress(VsaError):
                model = _on_disk(name, revision)
                if holds(usual_folder(model), model.files):
                    return model
        raise
    newest, files = listing.sha, {file.rfilename for file in listing.siblings}
    folder = snapshot_folder(name, newest)
    model = Configuration(name, folder, files.__contains__, lambda file: _fetch(name, newest, [file])).model(newest)
    _fetch(name, newest, model.files, announce)
    model = _with_weights(model)
    _fetch(name, newest, model.files, announce)
    _pin(name, newest)
    return model


def _fetch(name: str, revision: str, files: Sequence[str], announce: Announce | None = None) -> None:
    """Downloads files into the hub's usual cache. What is there already costs no request."""
    missing = [file for file in files if not holds(snapshot_folder(name, revision), [file])]
    if not missing:
        return
    where = {"repo_id": name, "revision": revision, "cache_dir": hub_cache()}
    with _hub(name) as hub:
        if announce is not None:
            size = sum(hub.hf_hub_download(filename=file, dry_run=True, **where).file_size for file in missing)
            announce(f"fetching {name} ({size / 1e6:,.1f} MB) from the Hugging Face hub, once, to {hub_cache()}")
        for file in missing:
            hub.hf_hub_download(filename=file, **where)


def _pin(name: str, revision: str) -> None:
    """Makes later builds take this revision without asking the hub, and `hf cache prune` leave it."""
    reference = Path(model_files.repository_folder(name), "refs", _PINNED)
    with suppress(OSError):  # the cache may be another user's
        reference.parent.mkdir(exist_ok=True)
        reference.write_text(revision, encoding="ascii")


@contextmanager
def _hub(name: str) -> Iterator[Any]:
    """The hub's client, with its telemetry off and its failures explained."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    client = runtime.library("huggingface_hub")
    try:
        yield client
    except Exception as error:  # those of the hub's client and of its HTTP library share no other base
        reason = runtime.first_line(error) or type(error).__name__
        remedy = f"check the name and the connection, or give {setting('encoder')} a folder that holds the model"
        raise VsaError(f"{name}: cannot be fetched from the Hugging Face hub ({reason}); {remedy}") from None


def _with_weights(model: EncoderModel) -> EncoderModel:
    (network,) = model.network
    return replace(model, network=(network, *runtime.weight_files(usual_folder(model), network)))


def _completed(configured: EncoderModel) -> Chosen:
    """Adds a model's digest and centres. Running it for those also shows, before a build starts, that it works."""
    folder = usual_folder(configured)
    model = replace(configured, digest=model_files.digest_of(folder, configured.files))
    is_configured = holds(folder, ["modules.json"])
    if model.digest == DEFAULT_MODEL.digest and not is_configured:
        return Chosen(replace(model, max_tokens=DEFAULT_MODEL.max_tokens), [])
    guess = f"the encoder {model.name} has no modules.json to name its pooling; took the mean of its tokens"
    return Chosen(centred(Encoder(model, folder)), [] if is_configured else [guess])


def centred(encoder: Encoder) -> EncoderModel:
    """The encoder's model, with centres if it needs them.

    Some models put all texts close together, so that unrelated ones have a cosine of 0.7 and most signs never vary.
    Subtracting the mean of some fixed sentences mends that. The mean of the user's own texts would do it better, but
    then one new document would change every vector.
    """
    model = encoder.model
    as_passages = np.array([encoder.embedding(text, model.passage_prompt) for text in UNRELATED_TEXTS])
    cosines = as_passages @ as_passages.T
    if cosines[np.triu_indices(len(cosines), 1)].mean() <= _HIGHEST_COSINE_LEFT_ALONE:
        return model
    as_queries = as_passages
    if model.query_prompt != model.passage_prompt:
        as_queries = np.array([encoder.embedding(text, model.query_prompt) for text in UNRELATED_TEXTS])
    return replace(model, passage_centre=_centre(as_passages), query_centre=_centre(as_queries))


def _centre(embeddings: Floats) -> bytes:
    return embeddings.mean(axis=0).astype(CENTRE_TYPE).tobytes()
