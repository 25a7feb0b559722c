"""Fetches spaCy's English model once, and parses with it."""

import re
import shutil
import subprocess
import sys
import threading
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from django.conf import settings
from filelock import FileLock

from keepwell.core.errors import Unavailable

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

MODEL = "en_core_web_sm-3.8.0"
PACKAGE = "spacy-model-en_core_web_sm-3.8.0-pyhd8ed1ab_0.conda"
SHA256 = "27649bd0e680285e186c71d8e3e7ac393a6ead2b857b5fb45e391579280e4121"
PACKAGE_BYTES = 12_733_133
# spaCy remembers every word that it meets, so a worker starts afresh after this many.
KNOWN_STRINGS = 400_000
PARSED_TOGETHER = 32  # sentences; memory grows with it

_lock = threading.Lock()


def prepare_parser() -> Path:
    """Returns the model's folder, which exists only once it is complete."""
    folder: Path = settings.MODEL_DIR / MODEL
    try:
        if not folder.is_dir():
            folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(folder.with_name(f"{MODEL}.lock")):
                if not folder.is_dir():
                    _fetch(folder)
    except OSError as error:
        reason = error.strerror or type(error).__name__
        raise Unavailable(f"The English parser could not be prepared in {folder.parent}: {reason}.") from error
    return folder


def _fetch(folder: Path) -> None:
    scratch = folder.with_name(f"{MODEL}.partial")
    shutil.rmtree(scratch, ignore_errors=True)  # left by a process that was killed
    scratch.mkdir()
    print(f"Downloading the English parser into {folder}", file=sys.stderr, flush=True)
    arguments = [settings.CONDA_CHANNEL, PACKAGE, SHA256, str(PACKAGE_BYTES), str(scratch)]
    command = [sys.executable, "-P", "-m", f"{__package__}.download", *arguments]
    try:
        fetch = subprocess.run(command, stdout=subprocess.PIPE, text=True)
        if fetch.returncode:
            # A channel's address may hold a token.
            reason = re.sub(r"\w+://\S+", "the channel", fetch.stdout.strip()) or f"exit status {fetch.returncode}"
            raise Unavailable(
                f"The English parser could not be downloaded ({reason}); "
                "try again, or set KEEPWELL_CONDA_CHANNEL to a mirror of conda-forge."
            )
        (scratch / "unpacked/site-packages/en_core_web_sm" / MODEL).rename(folder)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


class Parser:
    def __init__(self, pipeline: "Language") -> None:
        self.pipeline = pipeline
        index = pipeline.get_pipe("lemmatizer").lookups.get_table("lemma_index")  # type: ignore[attr-defined]
        self.dictionary: frozenset[str] = frozenset().union(*(index[part] for part in ("noun", "verb", "adj", "adv")))

    def parse(self, sentences: Sequence[str]) -> list["Doc"]:
        """Each text is read as one sentence, and without named entities, which cost a third of the time."""
        with _lock:
            docs = [self.pipeline.make_doc(sentence) for sentence in sentences]
            for doc in docs:
                for word in doc:
                    word.is_sent_start = word.i == 0
            return list(self.pipeline.pipe(docs, disable=["ner"], batch_size=PARSED_TOGETHER))

    def mark_names(self, docs: Sequence["Doc"]) -> None:
        with _lock:
            list(self.pipeline.get_pipe("ner").pipe(docs, batch_size=PARSED_TOGETHER))  # type: ignore[attr-defined]


@cache
def _load() -> Parser:
    import spacy

    return Parser(spacy.load(prepare_parser(), exclude=["senter"]))


def get_parser() -> Parser:
    with _lock:
        if len(_load().pipeline.vocab.strings) > KNOWN_STRINGS:
            _load.cache_clear()
        return _load()
