"""The types of replies."""

from keepwell.client.replies.access import *  # noqa: F403
from keepwell.client.replies.knowledge import *  # noqa: F403
from keepwell.client.replies.management import *  # noqa: F403
