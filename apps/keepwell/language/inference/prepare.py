"""Makes sure that the models which the settings name are built, once, in MODEL_DIR."""

import hashlib
import logging
import re
import shutil
from pathlib import Path

from django.conf import settings
from filelock import FileLock

from keepwell.core.errors import Unavailable
from keepwell.language.inference.checkpoint import DESCRIPTIONS, WEIGHTS
from keepwell.language.inference.endpoint import configured_source
from keepwell.language.inference.manifest import Manifest, Recipe, Role

logger = logging.getLogger(__name__)

# Raise this when the graph or the manifest changes, so that older builds are not loaded.
BUILD_FORMAT = 2
PINNED_REVISIONS = {
    "intfloat/e5-small-v2": "ffb93f3bd4047442299a41ebb6fa998a38507c52",
    "cross-encoder/ms-marco-MiniLM-L6-v2": "233902d25c440f23af6f7d6e94d2946bac0bee0a",
}


def prepare_models() -> None:
    if configured_source().endpoint() is None:
        prepare_model(settings.EMBEDDING_MODEL, "embedder", settings.MODEL_DIR)
    prepare_reranker(settings.RERANK_MODEL, settings.MODEL_DIR)


def prepare_reranker(name: str, model_dir: Path) -> Path:
    folder = prepare_model(name, "classifier", model_dir)
    labels = Manifest.read(folder).outputs
    if labels != 1:
        raise Unavailable(f"The model {name} cannot rerank: it gives {labels} scores for a pair instead of one.")
    return folder


def prepare_model(name: str, role: Role, model_dir: Path) -> Path:
    return prepare(Recipe(name, role, PINNED_REVISIONS.get(name)), model_dir)


def prepare(recipe: Recipe, model_dir: Path) -> Path:
    """Returns the built model's folder, which exists only once it is complete."""
    try:
        source = local_folder(recipe.name)
        label = re.sub(r"[^\w-]", "-", Path(recipe.name).name)[:60]
        folder = model_dir / f"{label}-{_key(recipe, source)}"
        if not folder.is_dir():
            model_dir.mkdir(parents=True, exist_ok=True)
            with FileLock(folder.with_suffix(".lock")):
                if not folder.is_dir():
                    _build(recipe, source, folder)
    except OSError as error:
        reason = error.strerror or type(error).__name__
        raise Unavailable(f"The model {recipe.name} could not be prepared in {model_dir}: {reason}.") from error
    return folder


def local_folder(name: str) -> Path | None:
    try:
        path = Path(name).expanduser()
    except RuntimeError:  # "~nobody" has no home
        return None
    return path.absolute() if name and path.is_dir() else None


def _key(recipe: Recipe, source: Path | None) -> str:
    """Returns a digest of all that decides the build."""
    version = _fingerprint(source) if source else recipe.revision
    described = repr((BUILD_FORMAT, recipe.role, str(source or recipe.name), version)).encode()
    tuning = recipe.tuning.read_bytes() if recipe.tuning else b""
    return hashlib.sha256(described + tuning).hexdigest()[:12]


def _fingerprint(source: Path) -> str:
    """Returns the sizes and times of a folder's files, which show a change without the files being read."""
    files = [source / name for name in (WEIGHTS, *DESCRIPTIONS)]
    return repr([(file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.is_file()])


def _build(recipe: Recipe, source: Path | None, folder: Path) -> None:
    # onnx and the hub client are slow to import and large, and a warm start needs neither.
    from keepwell.language.inference.build import build_from_folder, build_from_hub

    logger.info("Preparing the model %s", recipe.name)
    scratch = folder.with_suffix(".partial")
    shutil.rmtree(scratch, ignore_errors=True)  # left by a process that was killed
    target = scratch / "built"
    target.mkdir(parents=True)
    try:
        if source:
            build_from_folder(recipe, source=source, target=target)
        else:
            build_from_hub(recipe, source=scratch / "hub", target=target)
        target.rename(folder)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
