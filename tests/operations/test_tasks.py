"""A worker finds every task and every kind of operation, under the names that released versions queue."""

import json
import os
import subprocess
import sys

from keepwell.operations.schedules import BEAT_SCHEDULE

# In a process of its own, since other tests have imported everything.
LISTING = """
import json
from keepwell_platform.celery import app
app.loader.import_default_modules()
from keepwell.operations import runner
print(json.dumps([[name for name in app.tasks if name.startswith("keepwell.")], list(runner.handlers())]))
"""
RELEASED_TASKS = """
    announce_expiries apply_retention compact consolidate discard_uploads expire_exports finish_erasures
    forget_deliveries forget_imports forget_meter_events forget_recalls forget_replies forget_transcripts forget_usage
    index_vectors resend_notices roll_up_usage run_operation send_notices sweep tidy_accounts tidy_documents tidy_keys
"""
RELEASED_KINDS = """
    branch compact_conversation compact_workspace consolidation document document_proposals erasure export
    import_archive import_rows messages probe reembed reindex restore snapshot undo
"""


def test_a_new_worker_has_them_all_and_each_periodic_one_is_scheduled(migrated):
    listed = subprocess.run([sys.executable, "-c", LISTING], env=os.environ, capture_output=True, check=True)
    tasks, kinds = map(set, json.loads(listed.stdout))

    assert tasks >= {f"keepwell.{name}" for name in RELEASED_TASKS.split()}
    assert kinds >= set(RELEASED_KINDS.split())
    assert tasks - {"keepwell.run_operation", "keepwell.send_notices"} == set(BEAT_SCHEDULE)
