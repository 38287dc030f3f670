"""What meaning costs, beside a process that does nothing but run the same encoder."""

import json
import lzma
import sys
from pathlib import Path
from unittest.mock import patch

import numpy as np
from common import Run, arguments, heading, row, run, vsatool

from vsatool import CorpusSettings, index_corpus
from vsatool.core.parallel import default_threads
from vsatool.meaning.choosing import DEFAULT_MODEL, choose_model
from vsatool.meaning.encoder import open_encoder
from vsatool.meaning.model_files import usual_folder

PHRASES = 10_000
MADE_UP_PASSAGES = 1_000_000
QUERY = "hiking footwear"

# Its arguments are the model's folder, a JSON file of texts, and a number of threads.
BARE_ENCODER = """
import json, os, sys, threading
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import numpy as np, onnxruntime, tokenizers
folder, texts, threads = sys.argv[1], iter(json.load(open(sys.argv[2]))), int(sys.argv[3])
tokenizer = tokenizers.Tokenizer.from_file(folder + "/tokenizer.json").compile()
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = options.inter_op_num_threads = 1
session = onnxruntime.InferenceSession(folder + "/onnx/model_quantized.onnx", options)
def encode():
    for text in texts:
        ids = np.array([tokenizer.encode(text, padding=None, truncation=None).ids])
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        session.run(None, feed)[0][0].mean(axis=0)
for _ in range(threads - 1):
    threading.Thread(target=encode).start()
encode()
"""


def bare_encoder(texts: list[str], threads: int, work: Path) -> Run:
    file = work / "passages.json"
    file.write_text(json.dumps(texts))
    return run(sys.executable, "-c", BARE_ENCODER, usual_folder(DEFAULT_MODEL), file, threads)


def compare(task: str, pairs: list[tuple[Run, Run]]) -> None:
    """Each pair is vsatool's run and then the bare encoder's. They take turns, so that both meet the same load."""
    ours, bare = zip(*pairs, strict=True)
    cells = []
    for measure in ("seconds", "cpu_seconds"):
        our_median = float(np.median([getattr(each, measure) for each in ours]))
        bare_median = float(np.median([getattr(each, measure) for each in bare]))
        cells += [our_median, bare_median, our_median / bare_median]
    row(task, *cells)


def compare_builds(name: str, texts: list[str], work: Path) -> None:
    source = work / "meaning.jsonl"
    source.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    cutter = open_encoder(DEFAULT_MODEL).passage_cutter
    passages = [passage for text in texts for passage in cutter.passages(text)]
    tokens = sum(passage.tokens for passage in passages)
    distinct = list(dict.fromkeys(passage.text for passage in passages))
    command = ["index-corpus", source, "-o", work / "meaning.vsa", "--meaning", "--force"]
    pairs = [(vsatool(*command), bare_encoder(distinct, default_threads(), work))]
    compare(f"Build: {name}, {len(passages):,} passages, {tokens:,} tokens", pairs)


def build(data: Path, work: Path) -> None:
    with lzma.open(data / "retrieval/med/docs.jsonl.xz", "rt", encoding="utf-8") as lines:
        texts = [json.loads(line)["text"] for line in lines]
    compare_builds("MED's abstracts", texts, work)
    words = " ".join(texts).split()
    phrases = [" ".join(words[start : start + 5]) for start in range(0, 5 * PHRASES, 5)]
    compare_builds("five words each", phrases, work)


def query(data: Path, work: Path) -> None:
    chance = np.random.default_rng(0)
    words = np.array([*QUERY.split(), *(f"w{number}" for number in range(20_000))])
    source = work / "made-up.txt"
    source.write_text("".join(" ".join(line) + "\n" for line in chance.choice(words, (MADE_UP_PASSAGES, 5)).tolist()))

    def random_bits(_model: object, passages: list[str]) -> np.ndarray:
        return np.random.default_rng(list(passages[0].encode())).integers(0, 1 << 64, (len(passages), 16), np.uint64)

    store = work / "made-up.vsa"
    with patch("vsatool.records.building.meaning.encode_passages", random_bits):
        index_corpus(source, store, CorpusSettings(meaning=True, unit="line"))
    pairs = [(vsatool("query", store, QUERY), bare_encoder([QUERY], 1, work)) for _ in range(11)]
    compare(f"Query: {MADE_UP_PASSAGES:,} made-up passages", pairs)


PARTS = {"build": build, "query": query}

if __name__ == "__main__":
    given = arguments(__doc__, list(PARTS))
    choose_model(None, print)
    heading("Task", "vsatool, s", "Bare, s", "Ratio", "vsatool, CPU s", "Bare, CPU s", "Ratio")
    for part in given.only:
        PARTS[part](given.data, given.work)
