"""Turns a conversation into facts."""

from collections.abc import Callable, Sequence

from keepwell.dates import occurred
from keepwell.extraction.facts import Extraction, Fact, Turn
from keepwell.extraction.local.parser import parse


class LocalExtractor:
    name = "local"

    def extract(self, turns: Sequence[Turn], *, checkpoint: Callable[[], None]) -> Extraction:
        found = Extraction()
        for index, turn in enumerate(turns):
            if turn.fresh and turn.role == "user":
                checkpoint()
                for sentence in parse([turn.text])[0].sents:
                    if "?" not in sentence.text and any(word.lower_ in ("i", "my") for word in sentence):
                        text = f"{turn.speaker or 'The user'} said: {sentence.text}"
                        found.facts.append(Fact(text, (index,), occurred=occurred(sentence.text, turn.said_at)))
        return found
