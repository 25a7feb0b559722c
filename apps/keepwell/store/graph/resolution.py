"""Decides which known entity a name means, within one user's memories or else one scope's."""

from collections import defaultdict
from collections.abc import Sequence

from keepwell.core.actor import Actor
from keepwell.core.scope import Scope
from keepwell.core.sql import sql
from keepwell.store.memories import visibility
from keepwell.store.memories.relations import USER, Mention, Relation, first_word, name_key
from keepwell.store.memories.state import State, graph_digest


class Resolver:
    """Learns from each memory that it resolves, so that a later one can refer to an earlier."""

    def __init__(self, known: Sequence[Mention] = ()) -> None:
        # For each alias, this has a mention of every entity that it has meant, by the entity's key.
        self._meanings: dict[str, dict[str, Mention]] = defaultdict(dict)
        # For each first word, this has a mention of every person whose name starts with it, by alias.
        self._people: dict[str, dict[str, Mention]] = defaultdict(dict)
        for mention in known:
            self._learn(mention)

    def resolve(self, state: State) -> State:
        relations = tuple(map(self._relation, state.relations))
        roles = [role for relation in relations if (role := _role(relation))]
        entities = dict.fromkeys([*map(self._mention, state.entities), *roles])
        for role in roles:
            self._learn(role)
        return state.but(relations=relations, entities=tuple(entities))

    def _relation(self, relation: Relation) -> Relation:
        ends = {"subject": self._mention(relation.subject), "object": self._mention(relation.object)}
        # Of two sisters, "my sister" may be either, so what is said of her supersedes nothing.
        ambiguous = not ends["subject"].known_as and len(self._others(relation.subject)) > 1
        return relation.model_copy(update={**ends, "unsure": relation.unsure or ambiguous})

    def _mention(self, mention: Mention) -> Mention:
        if mention.known_as is None and (meant := self._meant(mention)):
            kind = meant.type if mention.type == "thing" else mention.type
            mention = Mention(name=mention.name, type=kind, known_as=meant.known_as or meant.name)
        self._learn(mention)
        return mention

    def _meant(self, mention: Mention) -> Mention | None:
        """Returns the one known entity that the name can mean, or None if there is none or there are several."""
        alias = name_key(mention.name)
        others = self._others(mention)
        if not self._meanings[alias] and mention.type == "person" and _is_proper(mention):
            # "Ana" is "Ana Petrova" if nobody else is called Ana, whichever of the two names came first.
            namesakes = self._people[first_word(alias)]
            if " " not in alias or all(" " not in other for other in namesakes):
                others = list({one.key: one for one in namesakes.values()}.values())
        return others[0] if len(others) == 1 else None

    def _others(self, mention: Mention) -> list[Mention]:
        """Returns the entities for which this name has been used as an alias."""
        alias = name_key(mention.name)
        return [meant for key, meant in self._meanings[alias].items() if key != alias]

    def _learn(self, mention: Mention) -> None:
        alias = name_key(mention.name)
        self._meanings[alias].setdefault(mention.key, mention)
        if mention.type == "person" and _is_proper(mention):
            self._people[first_word(alias)].setdefault(alias, mention)


def resolved(actor: Actor, states: Sequence[State]) -> list[State]:
    """Returns the states with `known_as` set on each name that means a known entity."""
    by_scope: dict[Scope, list[State]] = defaultdict(list)
    for state in states:
        by_scope[state.scope].append(state)
    resolvers = {scope: Resolver(_known(actor, scope, own)) for scope, own in by_scope.items()}
    return [resolvers[state.scope].resolve(state) for state in states]


def _known(actor: Actor, scope: Scope, states: Sequence[State]) -> list[Mention]:
    words = {first_word(name_key(mention.name)) for state in states for mention in state.mentions} - {USER}
    if not words:
        return []
    rows = sql(
        """SELECT DISTINCT name, type, known_as FROM memories_naming
           WHERE graph_digest = %(graph)s AND first_word = ANY(%(words)s) AND EXISTS (
               SELECT FROM memories_memory
               WHERE row = memory_row AND known_to IS NULL AND standing = 'accepted' AND %(readable)s
           ) ORDER BY name, type, known_as""",
        graph=graph_digest(actor.realm_of(scope), scope),
        words=sorted(words),
        readable=visibility.readable(actor),
    ).fetch()
    return [Mention(name=name, type=kind, known_as=known_as or None) for name, kind, known_as in rows]


def _is_proper(mention: Mention) -> bool:
    return "'s " not in mention.name and name_key(mention.name) != USER


def _role(relation: Relation) -> Mention | None:
    """Returns the alias that a relation gives. (user, has_sister, Ana) makes "user's sister" a name for Ana."""
    owner = relation.subject
    person = relation.object
    role = relation.predicate.removeprefix("has_")
    if role == relation.predicate or relation.negated or person.type not in ("person", "animal"):
        return None
    name = f"{owner.name[:150]}'s {role.replace('_', ' ')}"
    named = _is_proper(person) and not person.name.islower()
    return Mention(name=name, type=person.type, known_as=person.known_as or person.name) if named else None
