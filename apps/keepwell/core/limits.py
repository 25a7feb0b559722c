"""The size of every input. docs/api.md lists them for users."""

from keepwell.core.errors import TooLarge

REQUEST_BYTES = 16 * 1024 * 1024
TRANSFER_BYTES = 10 * 1024**3
JSON_DEPTH = 32
JSON_VALUES = 500_000
SECRET_LABELS = 100_000
ID_CHARACTERS = 256
MEMORY_CHARACTERS = 32_000
REASON_CHARACTERS = 2_000
QUERY_CHARACTERS = 8_000
METADATA_BYTES = 32 * 1024
MESSAGES = 10_000
MESSAGE_CHARACTERS = 1_000_000
CONVERSATION_CHARACTERS = 4_000_000
BATCH = 200
PAGE = 200
FILTER_CONDITIONS = 100
FILTER_VALUES = 1_000
CONTEXT_TOKENS = 1_000_000
RELATIONS = 50
RIVALS = 50
STEP_CHARACTERS = 2_000
STEPS = 500
STATE_BYTES = 64 * 1024
LINKS = 50
RULES = 200
RULES_FILE_BYTES = 1024 * 1024
WAIT_SECONDS = 120


def require_within(size: int, limit: int, *, field: str, unit: str) -> None:
    if size > limit:
        raise TooLarge.field(field, f"has {size:,} {unit}; the limit is {limit:,}")
