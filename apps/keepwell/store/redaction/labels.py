"""A type for the names that things are looked up by, such as keys and namespaces.

Redaction could make two such names equal, so a name that holds a secret is refused instead.
"""

from typing import Annotated

from pydantic import AfterValidator

from keepwell.core.shapes import Name
from keepwell.store.redaction.providers import find_provider_credentials


def _without_credential(name: str) -> str:
    for hit in find_provider_credentials(name):
        raise ValueError(f"holds a secret ({hit.kind}), and names are stored as they are")
    return name


Label = Annotated[Name, AfterValidator(_without_credential)]
