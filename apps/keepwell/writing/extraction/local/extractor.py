"""Turns a conversation into facts."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby

from keepwell.writing.extraction.facts import Extraction, Fact, News, Turn
from keepwell.writing.extraction.local.listener import Listener
from keepwell.writing.extraction.local.parser import get_parser
from keepwell.writing.extraction.local.remarks import remarks


class LocalExtractor:
    name = "local"

    def extract(self, turns: Sequence[Turn], *, checkpoint: Callable[[], None]) -> Extraction:
        if not any(turn.fresh and turn.role == "user" for turn in turns):
            return Extraction()
        parser = get_parser()
        listener = Listener(parser)
        for setting, said in groupby(remarks(turns, parser, checkpoint), key=lambda remark: remark.setting):
            listener.hear(setting, said)
        facts = list({(fact.text, fact.turns): fact for fact in listener.facts}.values())
        return Extraction(facts, news=[_told_by(facts, news) for news in listener.news])


def _told_by(facts: Sequence[Fact], news: News) -> News:
    """With the kept fact that tells it, which may have been joined to another."""
    kept = (fact for fact in facts if news.fact.turns[-1] == fact.turns[-1] and news.fact.text in fact.text)
    return replace(news, fact=next(kept, news.fact))
