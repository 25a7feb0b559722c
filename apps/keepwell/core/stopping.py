"""Whether this process has been asked to stop."""

import threading

stopping = threading.Event()
