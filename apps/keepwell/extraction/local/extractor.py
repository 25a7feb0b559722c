"""Turns a conversation into facts."""

from collections.abc import Callable, Sequence
from itertools import groupby

from keepwell.extraction.facts import Extraction, Turn
from keepwell.extraction.local.listener import Listener
from keepwell.extraction.local.parser import get_parser
from keepwell.extraction.local.remarks import remarks


class LocalExtractor:
    name = "local"

    def extract(self, turns: Sequence[Turn], *, checkpoint: Callable[[], None]) -> Extraction:
        if not any(turn.fresh and turn.role == "user" for turn in turns):
            return Extraction()
        parser = get_parser()
        listener = Listener(parser)
        for setting, said in groupby(remarks(turns, parser, checkpoint), key=lambda remark: remark.setting):
            listener.hear(setting, said)
        return Extraction(facts=list({(fact.text, fact.turns): fact for fact in listener.facts}.values()))
