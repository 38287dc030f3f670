"""Rows as sets of letter n-grams, and finding the rows that are another one retyped."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np
from rapidfuzz import distance, process
from scipy import sparse

from vsatool.algebra import make_space
from vsatool.analysis.tokens import WHOLE_WORDS
from vsatool.core.arrays import ArrayOf, Bools, Floats, Ints, Vectors, batches, group_of, group_sums, offsets_of, ratio
from vsatool.core.executors import ordered_map, thread_pool
from vsatool.core.threads import default_threads, spread
from vsatool.kernels.bits import hamming_nearest
from vsatool.kernels.sparse import sparse_dots
from vsatool.search.weighting import idf

DIM = 1024
CANDIDATES = 200
_PAIRS_AT_ONCE = 512 * CANDIDATES
_GRAMS_AT_ONCE = 1 << 19
_CODE_POINT_BITS = 21
_GLANCE_WORDS = 6  # of 64 bits each
_GLANCE_ROWS = 16
_GLANCE_SIGMAS = 4
_MARGIN = 128  # bits: a candidate this far behind the k-th is six standard deviations of noise from overtaking it
_UNASKED_WEIGHT = 0.1
_SWAP_COST = 0.02
_ORDER_COST = 0.02  # the most that order and punctuation, which grams do not see, take off a score
_QUANTITY_COST = 0.1  # and the most that quantities take off, as they lie further apart
_LONGEST_EDITED = 200  # characters
# How much edit distance counts, by a row's number of words. One typo spoils most grams of a lone word; but in a longer
# row, words get dropped and moved, which grams survive and edits do not.
_EDIT_SHARES = np.array([0, 0.9, 0.6, 0.3, 0])
_TRAILING_SIGN = re.compile(r"(?<=[\w+])[+#](?!\w)")
_SIGN_NAMES = {"+": " plus", "#": " sharp"}

Labels = ArrayOf[np.object_]  # of strings


class _Grams(NamedTuple):
    matrix: sparse.csr_array  # which grams each word, or each row, has
    names: list[str]  # of the grams


def _with_signs_spelt(text: str) -> str:
    """The tokenizer drops signs, but S23+ is no S23, and C# no C."""
    if "+" in text or "#" in text:
        return _TRAILING_SIGN.sub(lambda sign: _SIGN_NAMES[sign.group()], text)
    return text


def _incidence(rows: Ints, columns: Ints, shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows), bool), (rows, columns)), shape)


def _letter_grams(words: Sequence[str]) -> tuple[Ints, Ints]:
    """Every 2-gram and 3-gram, as its code points packed into a number; and the word that each comes from."""
    letters = np.frombuffer("".join(words).encode("utf-32-le"), "<u4").astype(np.int64)
    word_of_letter = group_of(offsets_of([len(word) for word in words]))
    bigrams = letters[:-1] << _CODE_POINT_BITS | letters[1:]
    trigrams = bigrams[:-1] << _CODE_POINT_BITS | letters[2:]
    bigram_starts = np.flatnonzero(word_of_letter[:-1] == word_of_letter[1:])
    trigram_starts = np.flatnonzero(word_of_letter[:-2] == word_of_letter[2:])
    grams = np.concatenate([bigrams[bigram_starts], trigrams[trigram_starts]])
    return grams, word_of_letter[np.concatenate([bigram_starts, trigram_starts])]


def _word_grams(words: Sequence[str]) -> _Grams:
    """A word's grams are its 2- and 3-grams, with a space at each end, and itself. Whole words are numbered last.

    The word itself matters for codes and dates, whose short grams are all common.
    """
    padded = [f" {word} " for word in words]
    grams, word_of_gram = _letter_grams(padded)
    distinct, gram_ids = np.unique(grams, return_inverse=True)
    names = [*map(hex, distinct.tolist()), *padded]
    word_ids = np.arange(len(words))
    rows = np.concatenate([word_of_gram, word_ids], dtype=np.int32)
    columns = np.concatenate([gram_ids, len(distinct) + word_ids], dtype=np.int32)
    return _Grams(_incidence(rows, columns, (len(words), len(names))), names)


def _with_quantities(grams: _Grams, quantities: Sequence[Floats]) -> _Grams:
    """Adds a gram for each distinct value of each column."""
    matrix, names = grams
    for column, values in enumerate(quantities):
        filled = np.flatnonzero(~np.isnan(values))
        distinct, value_ids = np.unique(values[filled], return_inverse=True)
        row_values = _incidence(filled, value_ids, (len(values), len(distinct)))
        matrix = sparse.hstack([matrix, row_values], format="csr")
        names = names + [f"{column}={value}" for value in distinct.tolist()]
    return _Grams(matrix, names)


class Matcher:
    """The first `known` rows are searched, and any row may be looked for. Rare grams count for more, by IDF.

    A row's cells are joined, so a value that has slipped into another column is still found. A quantity is one gram:
    737.19 is spelt much like 737.99 and not at all like 736.50, which says nothing.
    """

    def __init__(self, columns: Sequence[Sequence[str]], quantities: Sequence[Floats], known: int) -> None:
        self._known = known
        self._quantities = quantities
        self._texts = [_with_signs_spelt(" ".join(row)) for row in zip(*columns, strict=True)]
        self._cell_sizes = np.column_stack([np.fromiter(map(len, cells), np.float32) for cells in columns])

        encoded_texts = [text.encode(errors="replace") for text in self._texts]
        tokens = WHOLE_WORDS.tokenize(encoded_texts, lambda row: f"row {row + 1}")
        del encoded_texts
        self._word_counts = np.diff(tokens.starts)
        row_words = sparse.csr_array(
            (np.ones(len(tokens.ids), bool), tokens.ids, tokens.starts.astype(np.int32)),
            shape=(len(self._texts), len(tokens.words)),
        )
        word_grams = _word_grams(tokens.words)
        first_whole_gram = len(word_grams.names) - len(tokens.words)
        grams = _with_quantities(_Grams(row_words @ word_grams.matrix, word_grams.names), quantities)
        self._gram_offsets = grams.matrix.indptr.astype(np.int64)
        self._gram_ids = grams.matrix.indices.astype(np.int32, copy=False)

        document_frequency = np.bincount(self._gram_ids, minlength=len(grams.names))
        self._weights = idf(document_frequency, len(self._texts)).astype(np.float32)
        self._is_shared = document_frequency > 1  # a gram that one row alone has would only be noise in its vector
        self._weights[first_whole_gram:] *= self._is_shared[first_whole_gram:]  # nor should a typo count twice
        self._squared_weights = np.square(self._weights)

        self._space = make_space("binary", DIM)
        shared_names = compress(grams.names, self._is_shared.tolist())
        self._elemental = np.zeros((len(grams.names), self._space.width), np.uint64)
        self._elemental[self._is_shared] = self._space.elemental("gram", shared_names)
        encoded = spread(self._encode, batches(self._gram_offsets, _GRAMS_AT_ONCE))
        self._vectors = np.concatenate([vectors for vectors, _ in encoded])
        self._squared_lengths = np.concatenate([squared_lengths for _, squared_lengths in encoded])
        self._leading_bits = self._vectors[:known, :_GLANCE_WORDS].copy()

    def best(self, queries: range, k: int) -> Iterator[tuple[list[int], list[float]]]:
        """For each query, up to k known rows other than itself, best first, and their scores."""
        step = max(_PAIRS_AT_ONCE // max(k, CANDIDATES), 1)
        starts = range(0, len(queries), step)
        runs = (np.array(queries[start : start + step]) for start in starts)
        threads = default_threads()
        with thread_pool(threads) as executor:  # so that the search goes on while the caller prints
            for rows, scores in ordered_map(executor, partial(self._best, k=k), runs, ahead=threads + 1):
                yield from zip(rows.tolist(), scores.tolist(), strict=True)

    def _encode(self, run: tuple[int, int]) -> tuple[Vectors, Floats]:
        """Some rows' vectors, and the squared lengths of their weighted grams."""
        start, stop = run
        offsets = self._gram_offsets[start : stop + 1]
        gram_ids = self._gram_ids[offsets[0] : offsets[-1]]
        offsets = offsets - offsets[0]
        weights = self._weights.take(gram_ids)
        votes = weights * self._is_shared.take(gram_ids)
        no_positions = np.full(len(gram_ids), np.nan, np.float32)
        vectors = self._space.bundle(self._elemental, gram_ids, votes, offsets, no_positions)
        return vectors, group_sums(np.square(weights), offsets, float)

    def _best(self, queries: Ints, k: int) -> tuple[Ints, Floats]:
        """Each query's k best rows and their scores. A *pair* is a query and one of its plausible candidates."""
        edit_shares = _EDIT_SHARES.take(self._word_counts[queries], mode="clip")
        candidates, is_plausible = self._candidates(queries, k, is_short=edit_shares > 0)
        query_of_pair, _ = np.nonzero(is_plausible)
        asked = queries[query_of_pair]
        known = candidates[is_plausible]

        pair_scores = self._cosines(asked, known)
        self._blend_in_edits(pair_scores, asked, known, edit_shares[query_of_pair])
        self._charge_for_quantities(pair_scores, asked, known)
        scores = np.zeros(candidates.shape)
        scores[is_plausible] = pair_scores

        # Order costs little, so it is worked out only where it could decide a place among the best k.
        kth_scores = np.sort(scores, axis=1)[:, -k:].min(axis=1)
        is_close = pair_scores >= kth_scores[query_of_pair] - _ORDER_COST
        close = np.flatnonzero(is_close & (self._word_counts[asked] > 1))
        if len(close):
            pair_scores[close] *= 1 - _ORDER_COST * self._disorder(asked[close], known[close])
            scores[is_plausible] = pair_scores

        order = self._ranking(candidates, scores, k)
        return np.take_along_axis(candidates, order, 1), np.take_along_axis(scores, order, 1)

    def _ranking(self, candidates: Ints, scores: Floats, k: int) -> Ints:
        """Where each query's k best candidates stand. Of equal scores, the earlier row comes first."""
        if k == 1:
            is_leader = scores == scores.max(axis=1, keepdims=True)
            return np.where(is_leader, candidates, self._known).argmin(axis=1, keepdims=True)
        return np.lexsort((candidates, -scores))[:, :k]

    def _candidates(self, queries: Ints, k: int, is_short: Bools) -> tuple[Ints, Bools]:
        """The nearest rows by Hamming distance, and which of them could be among the best k."""
        finds_itself = queries[0] < self._known
        count = min(CANDIDATES + 2 * k, self._known)
        rows = np.zeros((len(queries), count), np.int64)
        distances = np.full((len(queries), count), 2 * DIM)
        is_unsettled = np.ones(len(queries), bool)

        may_glance = k == 1 and not finds_itself and count < self._known
        if may_glance and not is_short.all():
            is_long = ~is_short
            glanced_rows, glanced_distances, is_unsettled[is_long] = self._glance(queries[is_long])
            rows[is_long, :_GLANCE_ROWS] = glanced_rows
            distances[is_long, :_GLANCE_ROWS] = glanced_distances
        if is_unsettled.any():
            probes = self._vectors[queries[is_unsettled]]
            known_vectors = self._vectors[: self._known]
            rows[is_unsettled], distances[is_unsettled] = hamming_nearest([known_vectors], probes, count, 1)

        wanted = k + 1 if finds_itself else k
        kth = min(wanted, count) - 1
        kth_distances = np.sort(distances, axis=1)[:, kth, None]
        is_within_margin = distances <= kth_distances + _MARGIN
        is_other_row = rows != queries[:, None]
        return rows, (is_within_margin | is_short[:, None]) & is_other_row

    def _glance(self, queries: Ints) -> tuple[Ints, Ints, Bools]:
        """A few rows that are nearest in the leading bits, their whole distances, and where that settles nothing.

        The one best row of another table usually stands so far ahead that no row as good could be missing from these.
        """
        probes = self._vectors[queries]
        rows, leading_distances = hamming_nearest([self._leading_bits], probes[:, :_GLANCE_WORDS], _GLANCE_ROWS, 1)
        differing_bits = np.bitwise_xor(self._vectors[rows], probes[:, None])
        distances = np.bitwise_count(differing_bits).sum(axis=2)
        nearest = distances.min(axis=1)
        # What the leading distance of an equally near row would be.
        share = 64 * _GLANCE_WORDS / DIM
        mean = share * nearest
        sigma = np.sqrt(nearest * (1 - nearest / DIM) * share * (1 + share))
        return rows, distances, leading_distances[:, -1] <= mean + _GLANCE_SIGMAS * sigma

    def _cosines(self, asked: Ints, known: Ints) -> Floats:
        """The true cosine of weighted grams, but what only the known row fills counts little against it."""
        dots = sparse_dots(self._gram_offsets, self._gram_ids, self._squared_weights, asked, known)
        known_sizes = self._cell_sizes.take(known, axis=0)
        is_unasked = self._cell_sizes.take(asked, axis=0) == 0
        unasked_share = ratio(np.einsum("ij,ij->i", known_sizes, is_unasked), known_sizes.sum(axis=1))
        discount = 1 - (1 - _UNASKED_WEIGHT) * unasked_share
        known_squares = np.maximum(self._squared_lengths[known] * discount, dots)
        lengths = np.sqrt(self._squared_lengths[asked] * known_squares)
        return ratio(dots, lengths).round(12).clip(0, 1)

    def _blend_in_edits(self, scores: Floats, asked: Ints, known: Ints, edit_shares: Floats) -> None:
        """Moves the scores of short rows towards their similarity by edits, in either order of their words."""
        short = np.flatnonzero(edit_shares)
        if not len(short):
            return
        asked = asked[short]
        known_labels = self._labels(known[short])
        similarity = _edit_similarity(self._labels(asked), known_labels)
        can_swap = self._word_counts[asked] > 1
        if can_swap.any():
            swapped = _edit_similarity(self._labels(asked[can_swap], backwards=True), known_labels[can_swap])
            similarity[can_swap] = np.maximum(similarity[can_swap], swapped - _SWAP_COST)
        scores[short] += edit_shares[short] * (similarity - scores[short])

    def _charge_for_quantities(self, scores: Floats, asked: Ints, known: Ints) -> None:
        for values in self._quantities:
            asked_values, known_values = values[asked], values[known]
            larger = np.maximum(np.abs(asked_values), np.abs(known_values))
            relative_gap = ratio(np.abs(asked_values - known_values), larger)
            relative_gap = np.nan_to_num(relative_gap).clip(0, 1)
            scores *= 1 - _QUANTITY_COST / len(self._quantities) * np.sqrt(relative_gap)

    def _disorder(self, asked: Ints, known: Ints) -> Floats:
        """How far the rows differ as they are typed, from 0 to 1."""
        scorer = distance.Indel.normalized_distance
        return process.cpdist(self._lowered(asked), self._lowered(known), scorer=scorer)

    def _lowered(self, rows: Ints) -> list[str]:
        return [self._texts[row][:_LONGEST_EDITED].lower() for row in rows.tolist()]

    def _labels(self, rows: Ints, backwards: bool = False) -> Labels:
        """Each row's words, without case or punctuation."""
        distinct, inverse = np.unique(rows, return_inverse=True)
        labels = []
        for row in distinct.tolist():
            words = WHOLE_WORDS.words_of(self._texts[row][:_LONGEST_EDITED])
            labels.append(" ".join(reversed(words) if backwards else words))
        return np.array(labels, object)[inverse]


def _edit_similarity(asked: Labels, known: Labels) -> Floats:
    """The mean of two measures, of which Jaro-Winkler favours a shared start."""
    osa = process.cpdist(asked, known, scorer=distance.OSA.normalized_similarity, dtype=np.float64)
    jaro_winkler = process.cpdist(asked, known, scorer=distance.JaroWinkler.normalized_similarity, dtype=np.float64)
    return (osa + jaro_winkler) / 2
