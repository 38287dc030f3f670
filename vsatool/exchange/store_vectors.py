"""A store's vectors as the algebra's, and the words that lie near one."""

from typing import Any

import numpy as np

from vsatool.algebra.dense import normalised
from vsatool.algebra.vectors import Space, Vector
from vsatool.core.arrays import Vectors, ratio
from vsatool.core.errors import VsaError, setting, shown
from vsatool.query.tree import Request
from vsatool.records.model import RecordsModel
from vsatool.records.resolved import record_named
from vsatool.search.hits import Hit, Hits
from vsatool.store.sections import StoredVectors
from vsatool.words.header import SpaceContents
from vsatool.words.model import WordModel, ranked

Model = RecordsModel | WordModel


def space_of(model: Model) -> Space:
    if isinstance(model, RecordsModel):
        settings = model.records.settings
        return Space(settings.field, settings.dim, settings.seed, base=model.records.space.base)
    if model.store.kind == "te":
        raise VsaError(
            f"{model.store.path}: a TE store holds counts, and no vectors; "
            "`export_vectors` makes some, and `import_vectors` a store of those"
        )
    contents = model.store.header_as(SpaceContents)
    return Space(contents.field, contents.dim)


def all_vectors(model: Model) -> Vector:
    keys, parts = model.keyed_vectors()
    return Vector(space_of(model), np.concatenate(list(parts)), is_stack=True, names=list(keys))


def vector_of(model: Model, key: str) -> Vector:
    space = space_of(model)
    items = [record_named(model.records, key)] if isinstance(model, RecordsModel) else model.required_ids(key)
    if len(items) > 1:
        raise VsaError(f"{shown(key)} is {len(items)} words, and each has a vector of its own")
    return Vector(space, StoredVectors(model.store).take(items))


def probe_of(model: Model, given: Any) -> Vectors:
    """A user's vector as a store's own are: one row, of length 1."""
    space = space_of(model)
    vector = space.vectors(given)
    if len(vector.rows) > 1:
        raise VsaError(f"{setting('vector')} takes one vector, not {len(vector):,}; `space.bundle` makes one of them")
    if not space.algebra.lengths(vector.rows).all():
        raise VsaError(f"{setting('vector')} is all zeros, and so is near nothing")
    return vector.rows if space.field == "binary" else normalised(vector.rows.copy())


def nearest_words(model: WordModel, request: Request) -> Hits:
    assert request.vector is not None
    if request.text or request.like or request.explain:
        raise VsaError(f"on a word store, {setting('vector')} goes with no words, and has no parts to explain")
    algebra = space_of(model).algebra
    cosines = []
    for part in StoredVectors(model.store).parts():
        cosines.append(ratio(algebra.similarity(part, request.vector)[:, 0], algebra.lengths(part)))
    is_ranked = np.ones(len(model.vocabulary), bool)
    is_ranked[model.stop_words] = False
    best = ranked(np.concatenate(cosines), is_ranked, request)
    hits = Hits(Hit(model.vocabulary[word], score, word) for word, score in best)
    hits.measure = request.measure
    return hits
