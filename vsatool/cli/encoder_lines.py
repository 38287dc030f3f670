"""What a store's header says of meaning, in words."""

from typing import Any

from vsatool.core.messages import counted


def meaning_line(info: dict[str, Any]) -> str:
    passages = info["meaning"]["passages"]
    sources = [repr(name) for name in info["meaning"]["columns"]]
    if info["kind"] == "corpus":
        sources.insert(0, "the text")
    return f"meaning: {counted(passages, 'passage')} of {', '.join(sources)}"


def encoder_lines(model: dict[str, Any]) -> list[str]:
    facts = {
        "model": model["name"],
        "revision": model["revision"],
        "digest": model["digest"],
        "network": model["network"][0],
        "longest passage": f"{model['max_tokens']} tokens",
        "pooling": ", ".join(model["pooling"]),
        "dense layers": len(model["dense"]),
        "query prompt": model["query_prompt"] and repr(model["query_prompt"]),
        "passage prompt": model["passage_prompt"] and repr(model["passage_prompt"]),
        "centred": model["passage_centre"] and "yes",
    }
    return [f"  {name}: {value}" for name, value in facts.items() if value]
