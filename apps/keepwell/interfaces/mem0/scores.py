"""Our scores on the scale by which applications written for Mem0 set their thresholds.

Ours is the chance that a memory bears on the query, and a loosely related one gets a few hundredths. Theirs is a
similarity, with a default floor that is meant to let such a memory through. A power keeps the order, and this one puts
that floor at a chance of one in fifty, which most memories stay under when a question has nothing to do with them.
"""

DEFAULT_THRESHOLD = 0.1
POWER = 0.6


def on_their_scale(score: float) -> float:
    return float(score**POWER)
