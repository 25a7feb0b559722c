"""Downloads a model's files from the Hugging Face hub."""

from collections.abc import Sequence
from pathlib import Path

from huggingface_hub import snapshot_download
from huggingface_hub.errors import HfHubHTTPError, HFValidationError

from keepwell.core.errors import Unavailable


def download(name: str, *, revision: str | None, files: Sequence[str], cache: Path) -> Path:
    """Returns a folder, named for the resolved revision, with those of the files that the model has."""
    try:
        return Path(snapshot_download(name, revision=revision, allow_patterns=list(files), cache_dir=cache))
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
