"""A job that stores nothing, to show that the queue, a worker and the workspace's embedder all work."""

from keepwell.core.actor import Actor
from keepwell.operations import control
from keepwell.operations.models import Operation
from keepwell.operations.runner import Commit, Job
from keepwell.store.passages.space import current_space, embedder_of

KIND = "probe"


def start(actor: Actor) -> Operation:
    return control.start(actor, kind=KIND, scope=actor.bound, payload={})


def process(job: Job) -> Commit:
    vector = embedder_of(current_space()).embed_query("probe")
    return lambda: {"dimensions": len(vector)}
