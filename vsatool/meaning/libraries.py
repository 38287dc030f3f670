"""The libraries of the extra `meaning`, each imported with its telemetry off."""

import os
from typing import Any

from vsatool.core.errors import need

_PURPOSE = "search by meaning"


def library(name: str) -> Any:
    return need(name, "meaning", _PURPOSE)


def onnxruntime() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read as it starts; its released builds otherwise report to their maker
    module = library("onnxruntime")
    module.disable_telemetry_events()  # for a program that had imported it already
    return module


def huggingface_hub() -> Any:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    return library("huggingface_hub")
