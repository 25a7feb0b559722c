"""Reads a model's published files: its shape, pooling, window and prompts."""

import hashlib
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from keepwell.language.inference.manifest import TOKENIZER, Manifest, Role

WEIGHTS = "model.safetensors"
DESCRIPTIONS = (
    "config.json",
    "config_sentence_transformers.json",
    "modules.json",
    "sentence_bert_config.json",
    "1_Pooling/config.json",
    TOKENIZER,
)

# The e5 models are trained with these prefixes, but say so only in prose.
E5_PROMPTS = {"query": "query: ", "passage": "passage: "}
E5_NAME = re.compile(r"(?<![a-z0-9])e5-(small|base|large)", re.IGNORECASE)
# Recognises the default model in a folder of any name.
E5_SMALL_V2_DIGEST = "45bfa60070649aae2244fbc9d508537779b93b6f353c17b0f95ceccb1c5116c1"

POOLING_FLAGS = {"pooling_mode_mean_tokens": "mean", "pooling_mode_cls_token": "cls"}


class Unsupported(Exception):
    """Why a checkpoint cannot be built, as a clause that follows the model's name."""


@dataclass(frozen=True)
class Checkpoint:
    folder: Path
    role: Role
    family: str
    layers: int
    heads: int
    width: int
    epsilon: float
    first_position: int
    window: int
    pooling: str
    lower_case: bool
    prompts: dict[str, str]


def read_checkpoint(folder: Path, role: Role) -> Checkpoint:
    """Reads the configuration files. It needs no weights, so an unsuitable model is refused before their download."""
    require(folder, "config.json")
    config = _read(folder / "config.json")
    family = config.get("model_type")
    if family not in ("bert", "roberta", "xlm-roberta"):
        raise Unsupported(f"its architecture is {family}, and only BERT, RoBERTa and XLM-RoBERTa are supported")
    if config.get("hidden_act", "gelu") != "gelu" or config.get("position_embedding_type", "absolute") != "absolute":
        raise Unsupported("only GELU activations and absolute positions are supported")
    classifies = any(name.endswith("ForSequenceClassification") for name in config.get("architectures", []))
    if classifies != (role == "classifier"):
        raise Unsupported("it is a cross-encoder, not an embedder" if classifies else "it is not a cross-encoder")
    require(folder, TOKENIZER)

    # RoBERTa numbers its positions from just after the padding token's id.
    first_position = 0 if family == "bert" else config.get("pad_token_id", 1) + 1
    positions = config["max_position_embeddings"] - first_position
    sentence_config = _read(folder / "sentence_bert_config.json")
    return Checkpoint(
        folder=folder,
        role=role,
        family=family,
        layers=config["num_hidden_layers"],
        heads=config["num_attention_heads"],
        width=config["hidden_size"],
        epsilon=config.get("layer_norm_eps", 1e-12),
        first_position=first_position,
        window=positions if role == "tagger" else min(positions, sentence_config.get("max_seq_length") or positions),
        pooling="cls" if classifies else _pooling(folder),
        lower_case=bool(sentence_config.get("do_lower_case")),
        prompts=_read(folder / "config_sentence_transformers.json").get("prompts") or {},
    )


def describe(checkpoint: Checkpoint, *, name: str, outputs: int) -> Manifest:
    """Returns the manifest. Its identity covers what decides a vector, and not where the files came from."""
    with (checkpoint.folder / WEIGHTS).open("rb") as weights:
        digest = hashlib.file_digest(weights, "sha256").hexdigest()
    prompts = checkpoint.prompts
    if not any(prompts.values()) and (digest == E5_SMALL_V2_DIGEST or E5_NAME.search(Path(name).name)):
        prompts = E5_PROMPTS
    query = prompts.get("query", "")
    passage = prompts.get("document") or prompts.get("passage") or prompts.get("corpus", "")
    recipe = json.dumps([digest, checkpoint.pooling, checkpoint.lower_case, query, passage])
    return Manifest(
        identity=f"{checkpoint.family}-{outputs}@{hashlib.sha256(recipe.encode()).hexdigest()[:16]}",
        outputs=outputs,
        window=checkpoint.window,
        lower_case=checkpoint.lower_case,
        query_prompt=query,
        passage_prompt=passage,
    )


def require(folder: Path, file: str) -> None:
    if not (folder / file).is_file():
        raise Unsupported(f"it has no {file}")


def _pooling(folder: Path) -> str:
    for module in _read(folder / "modules.json"):
        kind = module["type"].rpartition(".")[2]
        if kind not in ("Transformer", "Pooling", "Normalize"):
            raise Unsupported(f"its {kind} module is not supported")
    config = _read(folder / "1_Pooling/config.json")
    modes = [POOLING_FLAGS.get(flag, flag) for flag, on in config.items() if flag.startswith("pooling_mode_") and on]
    mode = str(config.get("pooling_mode") or "+".join(modes) or "mean")
    if mode != "cls" and (mode != "mean" or not config.get("include_prompt", True)):
        raise Unsupported("only pooling by the first token or by the mean of all tokens is supported")
    return mode


def _read(path: Path) -> Any:
    if not path.is_file():
        return {}
    try:
        return json.loads(path.read_bytes())
    except ValueError:
        raise Unsupported(f"its {path.name} is not valid JSON") from None
