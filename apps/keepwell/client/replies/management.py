"""Replies about working state, the project record, policy, erasure and transfer."""

from datetime import datetime

from keepwell.client.replies.knowledge import Json, Memory, Scoped, Signature
from keepwell.client.reply import Reply


class Work(Reply):
    """What runs and tasks share."""

    goal: str
    status: str
    next_statuses: list[str]
    completed: list[str]
    blocked_by: list[str]
    next_step: str | None
    data: Json
    version: int
    created_at: datetime
    updated_at: datetime
    updated_by: Signature


class Run(Work):
    run_id: str
    user_id: str | None
    agent_id: str | None
    namespace: str
    task_ids: list[str]
    episode_id: str | None


class SavedRun(Run):
    redactions: dict[str, int]
    episode: Json | None


class Task(Work):
    id: str
    assignee: str | None
    percent: int | None


class SavedTask(Task):
    redactions: dict[str, int]


class WorkState(Reply):
    goal: str
    status: str
    completed: list[str]
    blocked_by: list[str]
    next_step: str | None
    data: Json
    task_ids: list[str]
    assignee: str | None
    percent: int | None


class WorkRevision(Reply):
    version: int
    changed: list[str]
    state: WorkState
    reason: str | None
    actor: Signature
    created_at: datetime


class Signer(Reply):
    role: str
    key_id: str | None
    name: str | None


class Ruling(Reply):
    """A decision or a standing rule."""

    id: str
    type: str
    text: str
    reason: str | None
    status: str
    replaces: list[str]
    replaced_by: str | None
    proposed_by: Signer
    proposed_at: datetime
    signed_off_by: Signer | None
    signed_off_at: datetime | None
    review_id: str | None


class Proposal(Ruling):
    redactions: dict[str, int]
    outcome: str


class Handoff(Reply):
    id: str
    key_name: str | None
    user_id: str | None
    agent_id: str | None
    summary: str | None
    completed: list[str]
    remaining: list[str]
    task_ids: list[str]
    proposal_ids: list[str]
    created_by: Signature
    created_at: datetime


class HandedOff(Handoff):
    redactions: dict[str, int]
    tasks: list[Task]
    proposals: list[Proposal]
    run: SavedRun | None
    repeated: bool


class Brief(Reply):
    """`text` is ready for a prompt."""

    text: str
    tokens: int
    omitted: int
    rules: list[Ruling]
    decisions: list[Ruling]
    tasks: list[Task]
    handoff: Handoff | None
    awaiting_sign_off: list[Ruling]
    runs: list[Run]
    truncated: list[str]
    closed_namespaces: list[str]


class Review(Reply):
    id: str
    status: str
    action: str
    memory: Memory | None
    change: Json
    rule: str
    requested_by: Signature
    created_at: datetime
    decided_by: Signature | None
    decided_at: datetime | None
    decided_reason: str
    redactions: dict[str, int]


class PolicyRules(Reply):
    version: int
    rules: list[Json]
    created_by: Signature | None
    created_at: datetime | None


class PolicyDecision(Scoped):
    id: str
    action: str
    effect: str
    rule: str
    memory_id: str | None
    namespace: str
    kind: str
    origin: str
    actor: Signature
    created_at: datetime


class Forecast(Reply):
    effect: str
    rule: str
    why: str
    origin: str
    text: str
    expires_at: datetime | None
    redactions: dict[str, int]


class Receipt(Reply):
    id: str
    subject: str
    workspace_id: str
    project_id: str | None
    named: list[str]
    digests: dict[str, str]
    key_id: str | None
    requested_at: datetime
    public_key: str
    signature: str
    erased_at: datetime
    counts: dict[str, int]


class Erasure(Reply):
    id: str
    status: str
    receipt: Receipt | None
    created_at: datetime


class ReceiptKey(Reply):
    algorithm: str
    public_key: str


class Reversal(Reply):
    effect: str
    before: Memory | None
    after: Memory
    later_work: bool


class NotUndone(Reply):
    what: str
    count: int
    detail: str


class UndoPreview(Reply):
    counts: dict[str, int]
    complete: bool
    fingerprint: str
    memories: list[Reversal]
    not_undone: list[NotUndone]


class Export(Reply):
    id: str
    format: str
    user_id: str | None
    agent_id: str | None
    run_id: str | None
    includes_workspace: bool
    counts: dict[str, int]
    size: int
    sha256: str
    taken_at: datetime
    expires_at: datetime
    created_by: Signature


class DeletedExport(Reply):
    id: str
    deleted: bool


class RowProblem(Reply):
    line: int
    row: int
    result: str
    cause: str


class Snapshot(Reply):
    name: str
    status: str
    counts: dict[str, int]
    size: int
    taken_at: datetime | None
    created_by: Signature


class DeletedSnapshot(Reply):
    name: str
    deleted: bool


class Difference(Reply):
    change: str
    changed: list[str]
    before: Memory | None
    after: Memory | None


class Feedback(Scoped):
    id: str
    signal: str
    reward: float | None
    reason: str | None
    recall_id: str | None
    memory_ids: list[str]
    review_id: str | None
    key_id: str | None
    created_at: datetime


class Identity(Reply):
    """A key. `bound` has the ids that it is bound to, and `version` is the server's."""

    workspace: str
    project: str
    key_id: str
    role: str
    bound: dict[str, str]
    namespaces: list[str]
    teammate: bool
    expires_at: datetime | None
    version: str
