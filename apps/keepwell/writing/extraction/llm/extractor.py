"""Asks for each window's facts, keeps those that its messages support, then asks for their relations."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from keepwell.language.inference.chat import Chat, CutOff, TooLong, Usage
from keepwell.writing.extraction.facts import Extraction, Fact, Rejection, Turn
from keepwell.writing.extraction.llm import facts_prompt, relations_prompt
from keepwell.writing.extraction.llm.citations import FACT_CHARACTERS, CitationChecker, Grounded
from keepwell.writing.extraction.llm.linking import linked
from keepwell.writing.extraction.llm.proposals import read_facts, read_relations
from keepwell.writing.extraction.llm.support import Unsupported
from keepwell.writing.extraction.llm.windows import Window, windows

FACTS_AT_ONCE = 12


class LlmExtractor:
    name = "llm"

    def __init__(self, chat: Chat, instructions: str = "") -> None:
        self._chat = chat
        self._instructions = instructions

    def extract(self, turns: Sequence[Turn], *, checkpoint: Callable[[], None]) -> Extraction:
        run = _Run(self._chat, self._instructions, checkpoint)
        for window in windows(turns, self._chat.endpoint.window):
            run.read(window)
        grounded = sorted(run.grounded.values(), key=lambda one: one.fact.turns[-1])
        batches = (grounded[start : start + FACTS_AT_ONCE] for start in range(0, len(grounded), FACTS_AT_ONCE))
        facts = [fact for batch in batches for fact in run.relate(batch)]
        # A model may offer a fact again from the context of the next window, where it has nothing to cite.
        accepted = {text for text, _ in run.grounded}
        rejected = [Rejection(text[:FACT_CHARACTERS], why) for text, why in run.reasons.items() if text not in accepted]
        return Extraction(facts, rejected, run.usage)


@dataclass
class _Run:
    """The state of one extraction: the facts that were accepted, and the reasons for refusing the others."""

    chat: Chat
    instructions: str
    checkpoint: Callable[[], None]
    usage: Usage = field(default_factory=Usage)
    grounded: dict[tuple[str, tuple[int, ...]], Grounded] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)

    def read(self, window: Window) -> None:
        prompt = facts_prompt.prompt(window, self.instructions)
        data = facts_prompt.data(window)
        try:
            proposals = self.chat.ask(prompt, data, read_facts, usage=self.usage, checkpoint=self.checkpoint)
        except (CutOff, TooLong):
            parts = window.smaller()
            if not parts:
                raise
            for part in parts:
                self.read(part)
            return
        checker = CitationChecker(window)
        for proposed in dict.fromkeys(proposals):
            self.checkpoint()
            try:
                grounded = checker.ground(proposed)
                self.grounded.setdefault((proposed.text, grounded.fact.turns), grounded)
            except Unsupported as reason:
                self.reasons.setdefault(proposed.text, str(reason))

    def relate(self, facts: Sequence[Grounded]) -> list[Fact]:
        prompt = relations_prompt.PROMPT
        data = relations_prompt.data([one.fact.text for one in facts])
        try:
            relations = self.chat.ask(prompt, data, read_relations, usage=self.usage, checkpoint=self.checkpoint)
        except (CutOff, TooLong):
            half = len(facts) // 2
            if not half:
                raise
            return self.relate(facts[:half]) + self.relate(facts[half:])
        return linked(facts, relations)
