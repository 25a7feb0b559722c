"""Builds a user's profile: what is worth knowing about them before any question is asked."""

from datetime import datetime
from typing import Annotated
from uuid import UUID

from pydantic import BaseModel, Field

from keepwell.core.actor import Actor, Origin
from keepwell.core.errors import Invalid
from keepwell.core.scope import Scope
from keepwell.core.shapes import Name
from keepwell.core.sql import Sql, all_of, sql
from keepwell.store.memories import visibility
from keepwell.store.memories.clocks import IN_FORCE, Clocks, Timed
from keepwell.store.memories.relations import ONE_AT_A_TIME, USER
from keepwell.writing.extraction.local.lexicon import PEOPLE, PETS

EACH_SECTION = 10
ITEM_CHARACTERS = 1_000

_IDENTITY_PREDICATES = sorted(
    ONE_AT_A_TIME - {"has_partner", "has_manager", "reports_to"} | {"comes_from", "speaks", "allergic_to", "studies"}
)
_ROLES = "|".join(sorted(PEOPLE | PETS))
# These PostgreSQL patterns classify memories that have no relations, such as those stored verbatim.
_SELF = r"^((the )?user |i |i'm )?((really|also|now|usually|always|never|no longer|does not|doesn't|do not|don't) )*"
_OWN = r"^((the )?user's |my )?"
_INSTRUCTION_PATTERN = (
    r"^(please )?(always|never|do not|don't) (?!\w+[^s]s\M)"
    r"|^(\w+ ){1,2}((wants?|asked) the assistant to|likes? to be called) "
)
_PREFERENCE_PATTERN = rf"{_SELF}(prefer|like|love|enjoy|hate|dislike|avoid)s?\M|{_OWN}(favou?rite|preferred)\M"
_PREFERENCE_PATTERN += rf"|{_SELF}((is|am) )?(not )?an? (big |huge )?fan of "
_PEOPLE_PATTERN = (
    rf"{_OWN}(\w+er |best )?({_ROLES})s?\M|{_SELF}((has|have) (\w+ ){{1,2}}({_ROLES})s?\M|((is|am) )?married to )"
)
_IDENTITY_PATTERN = (
    rf"{_SELF}((live|work|speak)s? |moved to |(was )?born |comes? from "
    r"|((is|am) )?(an? |from |allergic |vegan|vegetarian|\d+ years))"
    rf"|{_OWN}(name|age|birthday|e-?mail|phone|address|time ?zone|job)\M"
)


class ProfileQuery(Timed):
    user_id: Name | None = None
    """Needed unless the key is bound to a user."""
    agent_id: Name | None = None
    run_id: Name | None = None
    all_runs: bool = False
    limit: Annotated[int, Field(ge=1, le=50)] = EACH_SECTION
    """For each section."""

    @property
    def scope(self) -> Scope:
        return Scope(self.user_id or "", self.agent_id or "", self.run_id or "")


class ProfileItem(BaseModel):
    id: UUID
    """The memory's id."""
    text: str
    origin: Origin
    valid_from: datetime
    stale: bool
    conflicted: bool


class Profile(BaseModel):
    user_id: str
    identity: list[ProfileItem] = []
    preferences: list[ProfileItem] = []
    people: list[ProfileItem] = []
    instructions: list[ProfileItem] = []
    observations: list[ProfileItem] = []


def profile_of(
    actor: Actor, scope: Scope, clocks: Clocks, *, all_runs: bool = False, limit: int = EACH_SECTION
) -> Profile:
    """Returns the profile. Each section is ordered by: not stale first, then said most often, then said last."""
    user_id = actor.stamp(scope).user_id
    if not user_id:
        raise Invalid.field("user_id", "is required")
    visible = all_of(
        [
            sql(
                "realm_id = %(realm)s AND user_id = %(user)s AND kind <> 'episodic'",
                realm=actor.project_id,
                user=user_id,
            ),
            visibility.recallable(actor, scope, all_runs=all_runs),
            clocks.condition(IN_FORCE),
            visibility.not_overruled(actor, clocks),
        ]
    )
    rows = sql(
        """WITH visible AS MATERIALIZED (
               SELECT row, kind, sort, key, lower(left(text, 100)) AS start, evidence_count, last_said_at,
                      %(stale)s AS stale, relations #>> '{0,predicate}' AS predicate,
                      lower(relations #>> '{0,subject,name}') AS subject
               FROM memories_memory WHERE %(visible)s
           ), speaker AS (
               -- Where messages name their speaker, facts call the user by that name, and no subject is as frequent.
               SELECT CASE WHEN bool_or(subject = %(user)s) THEN %(user)s
                           ELSE mode() WITHIN GROUP (ORDER BY subject) END AS name
               FROM visible
           ), classified AS MATERIALIZED (
               SELECT row, stale, evidence_count, last_said_at, %(section)s AS section FROM visible, speaker, LATERAL (
                   SELECT CASE WHEN start ^@ name THEN 'user' || substr(start, length(name) + 1)
                               ELSE start END AS opening
               ) renamed
           )
           SELECT section, id, left(text, %(characters)s) AS text, origin, valid_from, stale,
                  conflicts_with <> '{}' AS conflicted
           FROM (
               SELECT row, section, stale, row_number() OVER (
                   PARTITION BY section ORDER BY stale, evidence_count DESC, last_said_at DESC, row DESC
               ) AS place FROM classified WHERE section IS NOT NULL
           ) ranked JOIN memories_memory USING (row) WHERE place <= %(limit)s ORDER BY place""",
        stale=clocks.stale,
        visible=visible,
        user=USER,
        section=_section(),
        characters=ITEM_CHARACTERS,
        limit=limit,
    ).fetch()
    profile = Profile(user_id=user_id)
    for section, *fields in rows:
        getattr(profile, section).append(ProfileItem(**dict(zip(ProfileItem.model_fields, fields, strict=True))))
    return profile


def _section() -> Sql:
    """Returns the expression for a memory's section, which is NULL if the memory does not belong in the profile."""
    return sql(
        """CASE WHEN kind = 'observation' THEN 'observations'
                WHEN kind = 'procedural' OR sort = 'instruction' THEN 'instructions'
                WHEN opening ~ %(instruction_pattern)s THEN 'instructions'
                WHEN subject = name THEN CASE
                    WHEN predicate = ANY(%(identity_predicates)s) THEN 'identity'
                    WHEN predicate ~ '^(likes$|dislikes$|prefers|favourite_|avoids$)' THEN 'preferences'
                    WHEN predicate = ANY(%(people_predicates)s) THEN 'people' END
                WHEN opening ~ %(preference_pattern)s THEN 'preferences'
                WHEN opening ~ %(people_pattern)s THEN 'people'
                WHEN predicate IS NULL AND (key <> '' OR opening ~ %(identity_pattern)s) THEN 'identity' END""",
        instruction_pattern=_INSTRUCTION_PATTERN,
        identity_predicates=_IDENTITY_PREDICATES,
        people_predicates=["reports_to", *(f"has_{role}" for role in sorted(PEOPLE | PETS))],
        preference_pattern=_PREFERENCE_PATTERN,
        people_pattern=_PEOPLE_PATTERN,
        identity_pattern=_IDENTITY_PATTERN,
    )
