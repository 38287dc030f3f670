"""A model's own tokenizer, with the padding and truncation that its file may ask for turned off."""

import os

from vsatool.core.errors import VsaError
from vsatool.meaning.libraries import library
from vsatool.store.encoder_model import TOKENIZER_FILE, EncoderModel


class SubwordTokenizer:
    def __init__(self, model: EncoderModel, folder: str) -> None:
        self._model = model
        tokenizers = library("tokenizers")
        path = os.path.join(folder, TOKENIZER_FILE)
        try:
            editable = tokenizers.Tokenizer.from_file(path)
            editable.padding = None
            editable.truncation = None
            self._compiled = editable.compile()
        except Exception as error:  # the library has no class of its own for them
            raise VsaError(f"{path}: cannot be loaded as a tokenizer: {error}") from None

    def ids(self, text: str) -> list[int]:
        """As the network takes them, between its special tokens."""
        return self._compiled.encode(self._cased(text)).ids

    def count(self, text: str) -> int:
        """Without special tokens."""
        return len(self._compiled.encode(self._cased(text), add_special_tokens=False))

    def _cased(self, text: str) -> str:
        return text.lower() if self._model.lower_case else text
