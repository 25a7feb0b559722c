"""Every periodic task, and how often the scheduler starts it. Each task is in its own app's `tasks.py`."""

from keepwell.core.queues import BULK, DELIVERIES, SCHEDULED

# The task's name, the seconds between its starts, and its queue.
SCHEDULES = [
    ("keepwell.sweep", 2, SCHEDULED),
    ("keepwell.announce_expiries", 5, SCHEDULED),
    ("keepwell.roll_up_usage", 10, SCHEDULED),
    ("keepwell.discard_uploads", 10, SCHEDULED),
    ("keepwell.index_vectors", 10, BULK),
    ("keepwell.consolidate", 15, BULK),
    ("keepwell.resend_notices", 60, DELIVERIES),
    ("keepwell.forget_transcripts", 60, SCHEDULED),
    ("keepwell.apply_retention", 600, BULK),
    ("keepwell.finish_erasures", 600, SCHEDULED),
    ("keepwell.tidy_accounts", 600, SCHEDULED),
    ("keepwell.forget_usage", 3600, SCHEDULED),
    ("keepwell.forget_meter_events", 3600, SCHEDULED),
    ("keepwell.forget_deliveries", 3600, SCHEDULED),
    ("keepwell.forget_imports", 3600, SCHEDULED),
    ("keepwell.compact", 3600, SCHEDULED),
    ("keepwell.expire_exports", 3600, SCHEDULED),
    ("keepwell.forget_replies", 3600, SCHEDULED),
    ("keepwell.tidy_keys", 3600, SCHEDULED),
    ("keepwell.forget_recalls", 3600, SCHEDULED),
    ("keepwell.tidy_documents", 3600, SCHEDULED),
]

# A start that no worker takes up within its period, or within a minute if that is longer, is dropped.
BEAT_SCHEDULE = {
    name: {"task": name, "schedule": seconds, "options": {"queue": queue, "expires": max(seconds, 60)}}
    for name, seconds, queue in SCHEDULES
}
