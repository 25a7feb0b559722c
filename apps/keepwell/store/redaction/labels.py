"""Names that things are looked up by. Redaction would make two of them one, so a secret there is refused."""

from typing import Annotated

from pydantic import AfterValidator

from keepwell.core.shapes import Name
from keepwell.store.redaction.providers import find_provider_credentials


def _without_credential(name: str) -> str:
    for hit in find_provider_credentials(name):
        raise ValueError(f"holds a secret ({hit.kind}), and names are stored as they are")
    return name


Label = Annotated[Name, AfterValidator(_without_credential)]
