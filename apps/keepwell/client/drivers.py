"""Carries out plans over HTTP. The two drivers are the only code that is written both blocking and async."""

import time
from collections.abc import AsyncIterator, Iterator
from contextlib import closing
from functools import partial
from typing import IO, Any, TypeVar, cast

import httpx2

from keepwell.client.attempts import Server, attempting
from keepwell.client.errors import APIError
from keepwell.client.plans import Call, Listing, Plan

T = TypeVar("T")
_CHUNK_BYTES = 2**18


class SyncDriver:
    def __init__(self, server: Server, http: httpx2.Client | None) -> None:
        self.server = server
        self._owns_http = http is None
        self._http = http or httpx2.Client(**server.connection)

    def run(self, plan: Plan[T]) -> T:
        reply = None
        with closing(plan):
            while True:
                try:
                    call = plan.send(reply)
                except StopIteration as end:
                    return cast(T, end.value)
                reply = self._send(call)

    def iterate(self, listing: Listing[T]) -> Iterator[T]:
        page = None
        seen = 0
        while call := listing.next_call(page, seen):
            page = self._send(call)
            seen += len(page["results"])
            yield from listing.read(page)

    def close(self) -> None:
        if self._owns_http:
            self._http.close()

    def _send(self, call: Call) -> Any:
        with attempting(self.server, call) as attempts:
            while True:
                body: Any = (
                    {"content": iter(partial(attempts.upload.read, _CHUNK_BYTES), b"")} if attempts.upload else {}
                )
                try:
                    with self._http.stream(**attempts.next(), **body) as response:
                        if attempts.target and response.is_success:
                            return attempts.target.writelines(response.iter_bytes())
                        response.read()
                    return attempts.read(response)
                except (httpx2.RequestError, APIError) as error:
                    failure = error
                time.sleep(attempts.pause_after(failure))


class AsyncDriver:
    def __init__(self, server: Server, http: httpx2.AsyncClient | None) -> None:
        self.server = server
        self._owns_http = http is None
        self._http = http or httpx2.AsyncClient(**server.connection)

    async def run(self, plan: Plan[T]) -> T:
        reply = None
        with closing(plan):
            while True:
                try:
                    call = plan.send(reply)
                except StopIteration as end:
                    return cast(T, end.value)
                reply = await self._send(call)

    async def iterate(self, listing: Listing[T]) -> AsyncIterator[T]:
        page = None
        seen = 0
        while call := listing.next_call(page, seen):
            page = await self._send(call)
            seen += len(page["results"])
            for item in listing.read(page):
                yield item

    async def close(self) -> None:
        if self._owns_http:
            await self._http.aclose()

    async def _send(self, call: Call) -> Any:
        import asyncio  # It is imported here, so that commands that never use it start faster.

        with attempting(self.server, call) as attempts:
            while True:
                body: Any = {"content": _chunks(attempts.upload)} if attempts.upload else {}
                try:
                    async with self._http.stream(**attempts.next(), **body) as response:
                        if attempts.target and response.is_success:
                            async for chunk in response.aiter_bytes():
                                attempts.target.write(chunk)
                            return None
                        await response.aread()
                    return attempts.read(response)
                except (httpx2.RequestError, APIError) as error:
                    failure = error
                await asyncio.sleep(attempts.pause_after(failure))


async def _chunks(file: IO[bytes]) -> AsyncIterator[bytes]:
    import asyncio

    while chunk := await asyncio.to_thread(file.read, _CHUNK_BYTES):
        yield chunk
