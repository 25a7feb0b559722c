"""Downloads a model's files from the Hugging Face hub."""

import logging
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download, model_info
from huggingface_hub.errors import HfHubHTTPError, HFValidationError
from huggingface_hub.utils.tqdm import tqdm

from keepwell.core.errors import Unavailable

LOOKUP_TIMEOUT = 30  # seconds


@dataclass(frozen=True)
class HubModel:
    name: str
    revision: str | None
    files: frozenset[str]


def look_up(name: str, *, revision: str | None) -> HubModel:
    """Looks up a model's revision and files. This fails at once where a download would retry for half a minute."""
    with _as_unavailable(name):
        info = model_info(name, revision=revision, timeout=LOOKUP_TIMEOUT)
    return HubModel(name, info.sha, frozenset(file.rfilename for file in info.siblings or []))


def download(model: HubModel, files: Sequence[str], *, into: Path, progress: bool) -> None:
    """Downloads those of the files that the model has."""

    class Bar(tqdm):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            # The hub client shows nothing outside a terminal, where a container's first start would seem to hang.
            interval = 0.1 if sys.stderr.isatty() else 5
            options.update(desc=f"Downloading {model.name}", disable=not progress, mininterval=interval)
            super().__init__(*arguments, **options)  # type: ignore[no-untyped-call]

    with _as_unavailable(model.name):
        for file in sorted(model.files.intersection(files)):
            hf_hub_download(model.name, file, revision=model.revision, local_dir=into, tqdm_class=Bar)


@contextmanager
def _as_unavailable(name: str) -> Iterator[None]:
    # The hub client logs each retry at length, which would hide the one sentence that says what to do.
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        yield
    except Exception as error:  # the hub client, its HTTP library and its Xet client share no base class
        if _is_unknown(error) or _is_unknown(error.__cause__):
            raise Unavailable(f"The model {name} is neither a folder nor a model that the hub offers.") from error
        raise Unavailable(
            f"The model {name} could not be downloaded: check the network and the free disk space, then try again."
        ) from error


def _is_unknown(error: BaseException | None) -> bool:
    if isinstance(error, HfHubHTTPError):
        return error.response.status_code in (401, 403, 404)
    return isinstance(error, HFValidationError)
