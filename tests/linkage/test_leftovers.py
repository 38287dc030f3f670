import numpy as np
import pytest

from vsatool.linkage.attributes import Attribute, Pairing
from vsatool.linkage.leftovers import FEATURES, Leftovers


def leftovers_of(texts):
    return Leftovers(Attribute(Pairing(()), ["", *texts], np.arange(len(texts) + 1)))


def described(first, second, others=()):
    features = leftovers_of([first, second, *others]).of_pairs(np.array([1]), np.array([2]))
    return dict(zip(FEATURES, features[0].tolist(), strict=True))


@pytest.mark.parametrize(
    ("first", "second", "present", "absent"),
    [
        ("ann lee", "sam lee", "heaviest_min last_words_correspond", "first_words_correspond typo marks_clash"),
        ("ann marie lee", "ann lee", "heaviest_max heaviest_shared", "heaviest_min order_changed"),
        ("jonathan lee", "jonahtan lee", "typo first_words_correspond", "count_max typo_of_common_words"),
        ("lee j", "john lee", "short_form order_changed", "count_max mark_on_one_side first_words_correspond"),
        ("acme pkg", "acme packaging", "short_form", "count_max"),
        ("bill lee", "william lee", "nickname", "count_max"),
        ("liz lee", "beth lee", "nickname", "count_max"),
        ("mit press", "massachusetts inst of technology press", "short_form", "count_max order_changed"),
        ("ana delacruz", "mrs ana de la cruz", "short_form last_words_correspond", "count_max"),
        ("fund ii", "fund iii", "marks_clash near_marks_length", "typo mark_shared"),
        ("fund ii", "fund 2", "mark_shared", "count_max marks_clash"),
        ("12 north rd", "12 south rd", "marks_clash mark_shared", "digits_on_one_side"),
        ("bolt m8", "bolt", "digits_on_one_side", "marks_clash mark_on_one_side"),
        ("tom lee jr", "tom lee", "mark_on_one_side", "marks_clash digits_on_one_side"),
        ("acme gmbh", "acme ltd", "legal_forms_clash only_legal_forms_differ", "count_max"),
        ("acme co ltd", "acme ltd", "only_legal_forms_differ", "legal_forms_clash"),
        ("co", "de", "share_min", "only_legal_forms_differ"),
    ],
)
def test_worked_examples(first, second, present, absent):
    features = described(first, second)
    assert [name for name in present.split() if not features[name]] == []
    assert [name for name in absent.split() if features[name]] == []
    assert described(second, first) == features


def test_a_typo_between_common_words_is_told_apart():
    others = ["mark ng", "mark orr", "mary ng", "mary orr"]
    assert described("mark lee", "mary lee", others)["typo_of_common_words"] == 1


def test_blank_and_equal_cells_have_no_features():
    assert not leftovers_of(["ann lee", "annlee"]).of_pairs(np.array([0, 1, 1]), np.array([1, 1, 2])).any()
    assert not leftovers_of([]).of_pairs(np.array([0]), np.array([0])).any()


def test_unrelated_words_are_counted_as_sets_would():
    random = np.random.default_rng(0)
    vocabulary = [letter * 9 for letter in "abcdefgh"]
    texts = list({" ".join(random.permutation(vocabulary)[: random.integers(1, 6)]): 0 for _ in range(60)})
    firsts, seconds = random.integers(0, len(texts), (2, 500))
    features = leftovers_of(texts).of_pairs(firsts + 1, seconds + 1)
    assert features.dtype == np.float32
    assert 0 <= features.min() <= features.max() <= 1
    for first, second, row in zip(firsts, seconds, features, strict=True):
        one, other = texts[first].split(), texts[second].split()
        found = dict(zip(FEATURES, row, strict=True))
        counts = sorted([len(set(one) - set(other)), len(set(other) - set(one))])
        assert [5 * found["count_min"], 5 * found["count_max"]] == pytest.approx(counts)
        assert found["last_words_correspond"] == (one != other and one[-1] == other[-1])
        earliest = [word for word in one if word in other][:1], [word for word in other if word in one][:1]
        assert found["order_changed"] == (earliest[0] != earliest[1])
