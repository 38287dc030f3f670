import numpy as np
import pytest
from kernels.twins import agreed

from vsatool import kernels
from vsatool.kernels.edits import EditedTexts

pytestmark = pytest.mark.skipif(not kernels.native, reason="the C kernels are not built")


def test_worked_examples():
    texts = EditedTexts(["kitten", "sitting", "ca", "ac", "abc", ""])
    assert agreed(lambda: texts.distances(np.array([0, 2, 2, 5, 4]), np.array([1, 3, 4, 0, 5]))) == [3, 1, 3, 6, 3]


def test_the_kernel_agrees_with_rapidfuzz(chance):
    lengths = [0, 1, 2, 5, 6, 9, 63, 64, 65, 127, 128, 200]
    texts = EditedTexts(["".join(chance.choice(list("abé語😀"), length)) for length in lengths * 2])
    firsts, seconds = np.divmod(np.arange(24 * 24), 24)
    distances = np.reshape(agreed(lambda: texts.distances(firsts, seconds)), (24, 24))
    assert (distances == distances.T).all()


@pytest.mark.parametrize("bad", [-1, 999, 1 << 30])
@pytest.mark.parametrize("place", ["offsets", "letters", "firsts", "seconds"])
def test_c_checks_every_offset_and_letter(place, bad):
    texts, firsts, seconds = EditedTexts(["ab", "cd"]), np.array([0, 0]), np.array([1, 1])
    texts.letters = texts.letters.copy()
    arrays = {"offsets": texts.offsets, "letters": texts.letters.view(np.int32), "firsts": firsts, "seconds": seconds}
    arrays[place][1] = bad
    with pytest.raises(IndexError):
        texts.distances(firsts, seconds)
