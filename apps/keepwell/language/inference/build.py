"""Builds a runnable model from a hub name or a local folder."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from keepwell.core.errors import Unavailable
from keepwell.language.inference.checkpoint import (
    DESCRIPTIONS,
    WEIGHTS,
    Unsupported,
    describe,
    read_checkpoint,
    require,
)
from keepwell.language.inference.graph import write_graph
from keepwell.language.inference.hub import download, look_up
from keepwell.language.inference.manifest import TOKENIZER, Recipe
from keepwell.language.inference.runtime import Model


def build_from_hub(recipe: Recipe, *, source: Path, target: Path) -> None:
    model = look_up(recipe.name, revision=recipe.revision)
    download(model, DESCRIPTIONS, into=source, progress=False)
    with _as_unavailable(recipe.name):
        read_checkpoint(source, recipe.role)
    download(model, [WEIGHTS], into=source, progress=True)
    build_from_folder(recipe, source=source, target=target)


def build_from_folder(recipe: Recipe, *, source: Path, target: Path) -> None:
    with _as_unavailable(recipe.name):
        checkpoint = read_checkpoint(source, recipe.role)
        require(source, WEIGHTS)
        outputs = write_graph(checkpoint, target, recipe.tuning)
        shutil.copyfile(source / TOKENIZER, target / TOKENIZER)
        describe(checkpoint, name=recipe.name, outputs=outputs).write(target)
        # A model that cannot run must fail now, not at somebody's first search.
        model = Model(target, threads=1)
        model.run([model.tokenizer.frame(model.tokenizer.ids("test"))])


@contextmanager
def _as_unavailable(name: str) -> Iterator[None]:
    try:
        yield
    except Unsupported as reason:
        raise Unavailable(f"The model {name} cannot be used: {reason}.") from reason
    except OSError:
        raise
    except Exception as error:  # onnxruntime and tokenizers raise direct subclasses of Exception
        raise Unavailable(f"The model {name} cannot be used: its files are damaged or do not fit together.") from error
