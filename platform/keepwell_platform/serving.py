"""Runs the web server, for `keepwell web` and `keepwell up` alike."""

import uvicorn


def serve(host: str, port: int) -> None:
    uvicorn.run(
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
        timeout_graceful_shutdown=3,
    )
