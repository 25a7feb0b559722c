"""BERT's forward pass in plain fp32 numpy, straight from a checkpoint. It shares no code with the product."""

import json
import math

import numpy as np
from safetensors.numpy import load_file
from tokenizers import Tokenizer

erf = np.vectorize(math.erf, otypes=[np.float32])


class ReferenceBert:
    def __init__(self, folder):
        self.config = json.loads((folder / "config.json").read_text())
        stored = load_file(folder / "model.safetensors")
        self.weights = {name.removeprefix("bert."): array for name, array in stored.items()}
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()

    def embed(self, text):
        mean = self.states(text).mean(axis=0)
        return mean / np.linalg.norm(mean)

    def score(self, query, text):
        first = self.states((query, text))[0]
        return self.dense(np.tanh(self.dense(first, "pooler.dense")), "classifier").item()

    def states(self, text_or_pair):
        encoding = self.tokenizer.encode(text_or_pair, padding=None, truncation=None)
        ids = list(encoding.ids)
        types = list(encoding.type_ids)
        lookups = {"word": ids, "token_type": types, "position": list(range(len(ids)))}
        states = sum(self.weights[f"embeddings.{table}_embeddings.weight"][rows] for table, rows in lookups.items())
        states = self.norm(states, "embeddings.LayerNorm")
        for number in range(self.config["num_hidden_layers"]):
            layer = f"encoder.layer.{number}"
            states = self.residual(states, self.attend(states, f"{layer}.attention.self"), f"{layer}.attention.output")
            wide = self.dense(states, f"{layer}.intermediate.dense")
            states = self.residual(states, wide * (1 + erf(wide / math.sqrt(2))) / 2, f"{layer}.output")
        return states

    def attend(self, states, name):
        shape = (len(states), self.config["num_attention_heads"], -1)
        query, key, value = (self.dense(states, f"{name}.{part}").reshape(shape) for part in ("query", "key", "value"))
        affinity = np.einsum("ihd,jhd->hij", query, key) / math.sqrt(query.shape[-1])
        shares = np.exp(affinity - affinity.max(axis=-1, keepdims=True))
        shares /= shares.sum(axis=-1, keepdims=True)
        return np.einsum("hij,jhd->ihd", shares, value).reshape(states.shape)

    def residual(self, states, update, name):
        return self.norm(states + self.dense(update, f"{name}.dense"), f"{name}.LayerNorm")

    def dense(self, rows, name):
        return rows @ self.weights[f"{name}.weight"].T + self.weights[f"{name}.bias"]

    def norm(self, rows, name):
        spread = np.sqrt(rows.var(axis=-1, keepdims=True) + self.config["layer_norm_eps"])
        standard = (rows - rows.mean(axis=-1, keepdims=True)) / spread
        return standard * self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]
