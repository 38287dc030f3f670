"""How a model is meant to be used, read from the JSON files that sentence-transformers saves beside it."""

import os
import posixpath
import re
from collections.abc import Callable
from itertools import pairwise
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from vsatool.core.errors import VsaError, shown
from vsatool.meaning.encoder import ACTIVATIONS, POOLINGS
from vsatool.store.encoder_model import TOKENIZER_FILE, Dense, EncoderModel

Shape = TypeVar("Shape")

_NETWORKS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_MOST_TOKENS = 512  # a longer passage costs more for each token, and its one vector says less of each part
_PASSAGE_PROMPTS = ("document", "passage", "corpus")
_POOLING_FLAGS = {  # in the order in which their results are joined
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}
# The E5 models need prompts, but name them only in their model cards.
_E5 = r"(?i)(?:^|[/-])e5-(?:small|base|large)(?:-v2|-unsupervised)?$"
_E5_PROMPTS = {"query": "query: ", "passage": "passage: "}


class _Module(Struct):
    type: str
    path: str = ""

    @property
    def kind(self) -> str:
        is_standard = self.type.startswith("sentence_transformers.")
        return self.type.rpartition(".")[2] if is_standard else self.type


class _Transformer(Struct):
    max_seq_length: int | None = None
    do_lower_case: bool = False


class _Architecture(Struct):
    max_position_embeddings: int | None = None
    model_type: str = ""
    origin: str = msgspec.field(default="", name="_name_or_path")


class _Tokenizer(Struct):
    model_max_length: float | None = None


class _Prompts(Struct):
    prompts: dict[str, str | None] = {}
    default_prompt_name: str | None = None


class _Pooling(Struct):
    pooling_mode: str | list[str] = []
    include_prompt: bool = True


class _Dense(Struct):
    activation_function: str = "Tanh"
    use_residual: bool = False


class Configuration:
    def __init__(self, name: str, folder: str, has: Callable[[str], bool], fetch: Callable[[str], None]) -> None:
        """`has` says whether the model has a file, and `fetch` brings a small one into the folder."""
        self._name = name
        self._folder = folder
        self._has = has
        self._fetch = fetch

    def model(self, revision: str | None) -> EncoderModel:
        """The model, without its digest and its weight files, since its large files may be yet to come."""
        network = next(filter(self._has, _NETWORKS), None)
        if network is None:
            raise self._refusal("has no ONNX file, such as onnx/model_quantized.onnx or model.onnx")
        if not self._has(TOKENIZER_FILE):
            raise self._refusal(f"has no {TOKENIZER_FILE}")
        modules = self._read("modules.json", list[_Module], "[]")
        self._check_order(modules)
        transformer = self._read("sentence_bert_config.json", _Transformer)
        architecture = self._read("config.json", _Architecture)
        pooling, pools_prompt = self._pooling(modules[1]) if modules else (("mean",), True)
        query_prompt, passage_prompt = self._prompts(architecture)
        return EncoderModel(
            name=self._name,
            revision=revision,
            digest="",
            network=(network,),
            max_tokens=min(transformer.max_seq_length or self._greatest_length(architecture), _MOST_TOKENS),
            pooling=pooling,
            pools_prompt=pools_prompt,
            lower_case=transformer.do_lower_case,
            dense=tuple(self._dense(before, module) for before, module in pairwise(modules) if module.kind == "Dense"),
            query_prompt=query_prompt,
            passage_prompt=passage_prompt,
        )

    def _check_order(self, modules: list[_Module]) -> None:
        for position, module in enumerate(modules):
            allowed = {0: ["Transformer"], 1: ["Pooling"]}.get(position, ["Dense", "Normalize"])
            if module.kind not in allowed:
                raise self._refusal(f"has the module {shown(module.type)}, which vsatool cannot run there")
            if posixpath.isabs(module.path) or ".." in module.path.split("/"):
                raise self._refusal(f"has a module outside its folder, in {shown(module.path)}")
        if len(modules) == 1:
            raise self._refusal("has no pooling module, and so gives no vector for a whole text")

    def _pooling(self, module: _Module) -> tuple[tuple[str, ...], bool]:
        file = posixpath.join(module.path, "config.json")
        pooling = self._read(file, _Pooling)
        flags = self._read(file, dict[str, Any])
        named = [pooling.pooling_mode] if isinstance(pooling.pooling_mode, str) else pooling.pooling_mode
        modes = named or [mode for flag, mode in _POOLING_FLAGS.items() if flags.get(flag)]
        if not modes or not set(modes) <= set(POOLINGS):
            raise self._refusal(f"names no known pooling in {file}")
        return tuple(modes), pooling.include_prompt

    def _dense(self, before: _Module, module: _Module) -> Dense:
        dense = self._read(posixpath.join(module.path, "config.json"), _Dense)
        activation = dense.activation_function.rpartition(".")[2]
        if activation not in ACTIVATIONS:
            raise self._refusal(f"has the activation {shown(activation)}, which vsatool cannot run")
        if dense.use_residual:
            raise self._refusal("has a dense layer with a residual connection, which vsatool cannot run")
        file = posixpath.join(module.path, "model.safetensors")
        if not self._has(file):
            raise self._refusal(f"has no {file}; pickled weights are not read, since they can run code")
        return Dense(file=file, activation=activation, takes_unit_length=before.kind == "Normalize")

    def _greatest_length(self, architecture: _Architecture) -> int:
        positions = architecture.max_position_embeddings or _MOST_TOKENS
        if "roberta" in architecture.model_type or architecture.model_type == "mpnet":
            positions -= 2  # they number their tokens from 2
        tokenizer = self._read("tokenizer_config.json", _Tokenizer)
        return int(min(positions, tokenizer.model_max_length or positions))

    def _prompts(self, architecture: _Architecture) -> tuple[str, str]:
        given = self._read("config_sentence_transformers.json", _Prompts)
        prompts = {name: prompt for name, prompt in given.prompts.items() if prompt}
        if not prompts and (re.search(_E5, self._name) or re.search(_E5, architecture.origin)):
            prompts = _E5_PROMPTS
        default = prompts.get(given.default_prompt_name or "", "")
        passage_prompts = [prompts[name] for name in _PASSAGE_PROMPTS if name in prompts]
        return prompts.get("query", default), next(iter(passage_prompts), default)

    def _read(self, file: str, shape: type[Shape], if_absent: str = "{}") -> Shape:
        if not self._has(file):
            return msgspec.json.decode(if_absent, type=shape)
        self._fetch(file)
        try:
            with open(os.path.join(self._folder, file), "rb") as stream:
                return msgspec.json.decode(stream.read(), type=shape)
        except (OSError, UnicodeError, msgspec.DecodeError) as error:
            raise self._refusal(f"its {file} cannot be read: {error}") from None

    def _refusal(self, reason: str) -> VsaError:
        return VsaError(f"the encoder {self._name}: {reason}")
