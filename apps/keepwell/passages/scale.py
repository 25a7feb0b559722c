"""Measures an embedding model's scale, so that a similarity means the same whichever model gave it."""

import numpy as np

from keepwell.inference.embedder import Embedder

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


def measure(embedder: Embedder) -> dict[str, float]:
    """The usual cosine between a question and an unrelated statement, and between a question and its answer."""
    cosines = (
        np.array([embedder.embed_query(question) for question in PROBES])
        @ embedder.embed_passages(list(PROBES.values())).T
    )
    answers = np.eye(len(PROBES), dtype=np.bool_)
    unrelated = float(cosines[~answers].mean())
    return {"unrelated": unrelated, "related": max(float(cosines[answers].mean()), unrelated + 0.01)}
