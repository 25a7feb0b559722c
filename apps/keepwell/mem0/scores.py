"""Our scores on the scale by which applications written for Mem0 set their thresholds.

Ours is the chance that a memory bears on the query, and a loosely related one gets a few hundredths. Theirs is a
similarity, with a default floor that is meant to let such a memory through. The cube root keeps the order, and puts
that floor at a chance of one in a thousand.
"""

import math

DEFAULT_THRESHOLD = 0.1


def on_their_scale(score: float) -> float:
    return math.cbrt(score)
