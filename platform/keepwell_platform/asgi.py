"""The web server's entry point: Django as WSGI on a pool of threads, which is faster than its ASGI path.

MCP is served beside it.
"""

import asyncio
import gc
import pkgutil
from functools import cache
from typing import Any
from urllib.parse import quote_from_bytes

from django.conf import settings
from django.urls import get_resolver

import keepwell_platform.celery  # noqa: F401  (names the settings, and sets the broker that jobs go to)
from keepwell.core.tracing import current_trace
from keepwell.language.inference.embedder import get_embedder
from keepwell.language.inference.reranker import get_reranker
from keepwell.store.passages.scale import scale_of
from keepwell_platform import wsgi_adapter
from keepwell_platform.admission import AdmissionMiddleware

_PRINTABLE = bytes(range(0x21, 0x7F))


@cache
def _import_mcp() -> "asyncio.Task[Any]":
    """Imports the large MCP SDK on the first MCP request, in a thread, so that other requests do not wait for it."""
    return asyncio.create_task(asyncio.to_thread(pkgutil.resolve_name, "keepwell.interfaces.mcp.endpoint:application"))


async def _dispatch(scope: Any, receive: Any, send: Any) -> None:
    if scope["type"] == "http":
        if scope["path"] == "/mcp":
            current_trace().route = "/mcp"
            serve = await asyncio.shield(_import_mcp())
            await serve(scope, receive, send)
            return
        # curl sends `?user_id=zoë` as raw UTF-8, which WSGI cannot carry.
        scope["query_string"] = quote_from_bytes(scope["query_string"], _PRINTABLE).encode()
    await wsgi_adapter.serve(scope, receive, send)


application = AdmissionMiddleware(_dispatch)

# Load the routes and models now, so that the first request is as quick as any other.
get_resolver().check()
if not settings.EMBEDDING_URL:
    scale_of(get_embedder())
get_reranker()
# The garbage collector would otherwise scan all these objects again and again.
gc.freeze()
