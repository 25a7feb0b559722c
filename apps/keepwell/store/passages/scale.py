"""Measures an embedding model's scale, so that a similarity means the same whichever model gave it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from keepwell.language.inference.embedder import Embedder

# Each statement answers its own question and none of the others.
PROBES = {
    "What instrument do they play?": "The user has played the cello since school.",
    "Where is the team's office?": "Our office is on the third floor in Leeds.",
    "Is there any food to avoid?": "Mina cannot eat shellfish.",
    "When are invoices sent?": "Billing goes out on the first of each month.",
    "Which pets does he have?": "Tom keeps two rabbits and a parrot.",
    "How does she get to work?": "She cycles to the clinic every morning.",
    "What database does the service use?": "The orders service stores its data in MySQL.",
    "Why was the trip cancelled?": "We called off the holiday because of the storm.",
    "What are they studying?": "The user is doing a degree in marine biology.",
    "Who approves refunds?": "Refunds above 200 euros need the manager's sign-off.",
    "What kind of films do I like?": "The user enjoys old westerns and horror movies.",
    "How should replies be written?": "Keep answers short and avoid jargon.",
}


OTHER_QUERIES = [
    "How are vaccines made?",
    "Who invented the telephone?",
    "best way to remove a wine stain",
    "What does inflation mean?",
    "When was the Berlin Wall built?",
    "How far away is the nearest star?",
    "convert miles to kilometres",
    "What is a black swan event?",
    "Why do leaves change colour?",
    "symptoms of a flat battery",
    "Which country has the most islands?",
    "How do I sort a list in Java?",
]


class Scale(NamedTuple):
    mean_query: NDArray[np.float32]
    unit: float
    """How much nearer an answer usually lies to its question than to other queries."""

    def normalise(self, query: NDArray[np.float32]) -> NDArray[np.float32]:
        """Centres and scales a query's vector.

        Its dot product with a passage is then about 0 if they are unrelated, and about 1 for an answer. Short and vague
        texts lie near every query, and subtracting the mean query removes their advantage.
        """
        return (query - self.mean_query) / np.float32(self.unit)


_measured: dict[str, Scale] = {}


def scale_of(embedder: Embedder) -> Scale:
    if embedder.identity not in _measured:
        queries = np.array([embedder.embed_query(query) for query in [*PROBES, *OTHER_QUERIES]])
        mean = queries.mean(axis=0)
        products = (queries - mean) @ embedder.embed_passages(list(PROBES.values())).T
        _measured[embedder.identity] = Scale(mean, max(float(products.diagonal().mean()), 0.01))
    return _measured[embedder.identity]
