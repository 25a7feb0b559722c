"""Decides whether what was said supports a fact: its words, names, numbers, polarity and subject.

It compares words and knows no meanings, so it errs towards refusing a free paraphrase.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from keepwell.writing.extraction.llm import lexicon, subjects
from keepwell.writing.extraction.llm.windows import Piece
from keepwell.writing.extraction.llm.wording import Clause, Word, clauses, is_english

# One word in this many may be the model's own: in English (True), and in other languages (False). It may never be a
# name, a number or a clause's last word.
_WORDS_PER_FREE_WORD = {True: 6, False: 4}
_WORDS_FROM_A_QUESTION = 3


class Unsupported(Exception):
    """What was said does not support the fact. The exception's message gives the reason."""


@dataclass(frozen=True)
class CitedPiece:
    """A piece of a message that a fact may cite, with the pieces just before it."""

    piece: Piece
    before: Sequence[Piece] = ()

    @cached_property
    def english(self) -> bool:
        return is_english(self.piece.text)

    @cached_property
    def context(self) -> list[Clause]:
        return [clause for piece in self.before for clause in clauses(piece.text, english=self.english)]

    @cached_property
    def question(self) -> list[Clause]:
        """Returns the clauses of the question that this piece answers, if there is one."""
        last = self.before[-1] if self.before and self.before[-1].index != self.piece.index else None
        asked = clauses(last.text, english=self.english) if last and last.turn.role != "tool" else []
        sentences = [clause.sentence for clause in asked if clause.sentence.rstrip().endswith("?")]
        return [clause for clause in asked if clause.sentence in sentences[-1:]]

    @cached_property
    def clauses(self) -> list[Clause]:
        """Returns the piece's clauses. A yes or a no also states, or denies, what the question asked."""
        own = clauses(self.piece.text, english=self.english)
        opening = own[0].tokens[0].casefold() if own else ""
        no = opening in lexicon.NO and len(own[0].tokens) == 1
        if not (no or opening in lexicon.YES):
            return own
        answered = [
            replace(clause, asked=False, words=tuple(replace(word, denied=no) for word in clause.words))
            for clause in self.question
            if not {"what", "where", "which", "who", "when", "how", "why"} & clause.lowered
        ]
        return [*answered, *own]


@dataclass(frozen=True)
class Support:
    """What supports a fact."""

    pieces: tuple[Piece, ...]
    """The pieces that the fact takes words from, in order."""
    clause: Clause
    """The clause that says most of the fact."""
    source: Piece
    """The piece that has that clause."""
    claims: tuple[Clause, ...]
    """The fact's own clauses."""
    unsaid: frozenset[str]
    """The few words of the fact that nobody said."""


def support(fact: str, cited: Sequence[CitedPiece]) -> Support:
    """Returns what supports the fact in the cited pieces. Raises `Unsupported` if they do not support it."""
    lead = max(cited, key=lambda said: len(said.piece.text))
    speakers = {name for said in cited for name in said.piece.turn.speaker.casefold().split()}
    speakers |= {"assistant" for said in cited if said.piece.turn.role == "assistant"}
    claims = [
        replace(claim, words=tuple(word for word in claim.words if word.plain not in speakers))
        for claim in clauses(fact, english=lead.english)
    ]
    own = [clause for said in cited for clause in said.clauses]
    words = [word for claim in claims for word in claim.words]
    stated = [word for word in words if _among(word, own)]
    if not stated:
        raise Unsupported("Nothing in the message says this.")
    matches = [(claim, *_closest(claim, cited)) for claim in claims if any(word in stated for word in claim.words)]
    _, said, clause = max(matches, key=lambda match: _overlap(match[0], match[2])[0])

    rest = [word for word in words if word not in stated and not _implied(word, clause)]
    context_clauses = _usable_context(said, clause, stated, rest)
    unsaid = [word for word in rest if not _among(word, context_clauses)]
    if any(word.exact for word in unsaid):
        raise Unsupported("It has a name or a number that the message does not.")
    # The first word may be a name, and a clause's last is usually its object.
    vital = {fact.split()[0].casefold(), *(claim.words[-1].plain for claim in claims if claim.words and claim.english)}
    if len(unsaid) > len(words) // _WORDS_PER_FREE_WORD[lead.english] or any(word.plain in vital for word in unsaid):
        raise Unsupported("It says more than the message does.")
    for claim, where, closest in matches:
        _require_same_sense(claim, closest, claims, where)
    pieces = tuple(one.piece for one in cited if any(_among(word, one.clauses) for word in stated))
    return Support(pieces, clause, said.piece, tuple(claims), frozenset(word.plain for word in unsaid))


def _among(word: Word, others: Sequence[Clause]) -> bool:
    return any(clause.find(word) for clause in others)


def _implied(word: Word, clause: Clause) -> bool:
    for implied, cues in lexicon.IMPLIED_BY.items():
        if implied in (word.family, word.plain, word.plain.removesuffix("s")) and not word.exact:
            # "I am in Cork" says nothing of work, and "I am a nurse" does.
            return bool(cues & clause.lowered) and (implied != "work" or bool({"a", "an"} & clause.lowered))
    return False


def _overlap(claim: Clause, clause: Clause) -> tuple[int, int]:
    """Returns how many words they share, and how late the last comes, since an object says more than its verb."""
    shared = [position for position, word in enumerate(claim.words) if clause.find(word)]
    return len(shared), max(shared, default=0)


def _closest(claim: Clause, cited: Sequence[CitedPiece]) -> tuple[CitedPiece, Clause]:
    """Returns the clause most like the claim. Of equals, a statement beats a question, and a later one an earlier."""
    pairs = [(said, clause) for said in cited for clause in said.clauses]
    return max(reversed(pairs), key=lambda pair: (_overlap(claim, pair[1]), not pair[1].asked))


def _usable_context(said: CitedPiece, clause: Clause, stated: Sequence[Word], rest: Sequence[Word]) -> list[Clause]:
    """Returns the earlier clauses from which the fact may take its other words.

    Context may say what "she" means or what a short reply answers. It may not supply the fact itself.
    """
    has_pronoun = not lexicon.PRONOUNS.isdisjoint(clause.lowered)
    allowed = len(stated) + 1 if has_pronoun and len(stated) > 1 else len(stated)
    if (has_pronoun or not clause.english) and len(rest) <= allowed:
        return said.context
    wholly_used = sum(bool(clause.find(word)) for word in stated) >= len(clause.words)
    return said.question if wholly_used and len(rest) <= _WORDS_FROM_A_QUESTION else []


def _require_same_sense(claim: Clause, clause: Clause, claims: Sequence[Clause], said: CitedPiece) -> None:
    pairs = [(word, counterpart) for word in claim.words if (counterpart := clause.find(word))]
    if any(word.denied for word, _ in pairs) != any(counterpart.denied for _, counterpart in pairs):
        raise Unsupported("One of it and the message denies what the other states.")
    if clause.asked or (clause.doubtful and not any(one.doubtful for one in claims)):
        raise Unsupported("The message asks or supposes this, and does not state it.")
    speaker = said.piece.turn.speaker
    position = next(index for index, one in enumerate(said.clauses) if one is clause)
    others = subjects.others_in(clause, said.clauses[:position], speaker)
    named = {word.family for one in claims for word in one.words}
    if others and not others & named and subjects.is_about_speaker(claims[0], clause, speaker):
        raise Unsupported("The message says this of someone else.")
