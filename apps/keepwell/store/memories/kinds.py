"""The kinds of memory, and the structure that episodes and procedures have."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from keepwell.core.shapes import Shape

Kind = Literal["semantic", "episodic", "procedural", "observation"]
Prose = Annotated[str, StringConstraints(pattern=r"\S")]


class Episode(Shape):
    """Something that an agent did, and how it went."""

    situation: Prose
    action: Prose | None = None
    evidence: Prose | list[Prose] | None = None
    outcome: Prose | None = None
    lesson: Prose | None = None

    def describe(self) -> str:
        parts = {name: "; ".join(part) if isinstance(part, list) else part for name, part in self if part}
        return "\n".join(f"{name.capitalize()}: {part}" for name, part in parts.items())


class Procedure(Shape):
    """How to do something, and when."""

    triggers: Annotated[list[Prose], Field(max_length=100)] = []
    steps: Annotated[list[Prose], Field(min_length=1, max_length=200)]

    def describe(self) -> str:
        when = [f"When: {'; '.join(self.triggers)}"] if self.triggers else []
        return "\n".join([*when, *(f"{number}. {step}" for number, step in enumerate(self.steps, 1))])
