"""Runs the web server, for `keepwell web` and `keepwell up` alike."""

from types import FrameType

import uvicorn

from keepwell.core.queues import stopping
from keepwell_platform import heap, process_settings
from keepwell_platform.cli.django_setup import load_django
from keepwell_platform.shutdown import stop_within


class _Server(uvicorn.Server):
    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """uvicorn's own handler raises the signal again at the end, which makes a clean stop look like a kill."""
        if not self.should_exit:
            self.should_exit = True
            stopping.set()


def serve(host: str, port: int) -> None:
    load_django()
    from keepwell_platform import monitoring

    monitoring.start()
    heap.start_trimming()
    drain = process_settings.drain_seconds()
    stop_within(drain + process_settings.stop_seconds())
    config = uvicorn.Config(
        "keepwell_platform.asgi:application",
        host=host,
        port=port,
        workers=1,
        lifespan="off",
        log_config=None,
        access_log=False,  # paths and queries hold callers' ids
        server_header=False,
        proxy_headers=False,  # KEEPWELL_TRUSTED_PROXIES says which headers to believe
        # An agent pauses between calls, and a POST that meets a closing connection is not retried.
        timeout_keep_alive=620,
        timeout_lame_duck=drain,
    )
    config.load()  # outside the event loop, where Django allows no query
    _Server(config).run()
