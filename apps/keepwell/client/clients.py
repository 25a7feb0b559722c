"""The blocking and the async client, and those of their methods that belong to no group."""

from collections.abc import Sequence
from typing import Any, Literal, Self, Unpack

import httpx2

from keepwell.client.attempts import Server
from keepwell.client.drivers import AsyncDriver, SyncDriver
from keepwell.client.fields import Clocks, Ids, Limit, Object, Scope, Time
from keepwell.client.files import Source, Target
from keepwell.client.groups.access import Keys, Projects
from keepwell.client.groups.conversations import Conversations, Messages
from keepwell.client.groups.documents import Documents
from keepwell.client.groups.feedback import Feedbacks
from keepwell.client.groups.governance import Erasures, Policy, Reviews, Undos
from keepwell.client.groups.graph import Graph
from keepwell.client.groups.memories import Memories
from keepwell.client.groups.operations import Operations
from keepwell.client.groups.transfer import Exports, Imports, Snapshots
from keepwell.client.groups.work import Record, Runs, Tasks
from keepwell.client.methods import D, Group, Method, Paged
from keepwell.client.plans import Call, Listing, Plan, ask, exchange, send
from keepwell.client.replies import Context, Guidance, Identity, Profile, SearchResults


class Search(Scope, Clocks, Limit, total=False):
    include: Sequence[Literal["memories", "messages", "documents"]] | None
    filters: Object | None
    all_runs: bool
    min_score: float | None
    strategies: Sequence[Literal["semantic", "lexical", "graph", "temporal"]] | None
    rerank: bool
    asked_at: Time | None
    explain: bool


class ContextRequest(Search, total=False):
    max_tokens: int | None
    whole_profile: bool
    conversation_id: str | None
    open_tasks: bool


class Situation(Scope, Clocks, Limit, total=False):
    all_runs: bool


class ProfileRequest(Ids, Clocks, Limit, total=False):
    all_runs: bool


class Client(Group[D]):
    def __init__(self, driver: D) -> None:
        super().__init__(driver)
        self.url = driver.server.url
        self.memories = Memories(driver)
        self.messages = Messages(driver)
        self.conversations = Conversations(driver)
        self.documents = Documents(driver)
        self.operations = Operations(driver)
        self.feedback = Feedbacks(driver)
        self.graph = Graph(driver)
        self.runs = Runs(driver)
        self.tasks = Tasks(driver)
        self.record = Record(driver)
        self.reviews = Reviews(driver)
        self.policy = Policy(driver)
        self.erasures = Erasures(driver)
        self.undos = Undos(driver)
        self.exports = Exports(driver)
        self.imports = Imports(driver)
        self.snapshots = Snapshots(driver)
        self.projects = Projects(driver)
        self.keys = Keys(driver)

    def __repr__(self) -> str:
        return f"{type(self).__name__}(url={self.url!r})"

    @Method
    def search(self, query: str, **fields: Unpack[Search]) -> Plan[SearchResults]:
        """Return what the scope may see that is relevant to the query, best first."""
        return send(SearchResults, "POST", "/search", {"query": query, **fields})

    @Method
    def context(self, query: str, **fields: Unpack[ContextRequest]) -> Plan[Context]:
        """Search, and return the results with the rules and the profile as a text for a prompt."""
        return send(Context, "POST", "/context", {"query": query, **fields})

    @Method
    def procedures(self, situation: str, **fields: Unpack[Situation]) -> Plan[Guidance]:
        """Return the procedures whose triggers match, best first, and the lessons of similar episodes."""
        return send(Guidance, "POST", "/procedures/search", {"situation": situation, **fields})

    @Method
    def profile(self, **fields: Unpack[ProfileRequest]) -> Plan[Profile]:
        return ask(Profile, "GET", "/profile", fields)

    @Method
    def whoami(self) -> Plan[Identity]:
        """Return the key's project, role and bindings."""
        return ask(Identity, "GET", "/whoami")

    @Method
    def request(
        self,
        method: str,
        path: str,
        *,
        params: Object | None = None,
        json: object = None,
        file: Source | None = None,
        to: Target | None = None,
        idempotency_key: str | None = None,
    ) -> Plan[Any]:
        """Call any route, such as `/v1/settings`, and return its JSON. `file` is a raw body; `to` takes a download."""
        if file is not None and json is not None:
            raise ValueError("Send json or a file, not both.")
        return exchange(Call(method.upper(), path, params or {}, json, file, to=to, idempotency_key=idempotency_key))

    @Paged
    def pages(self, path: str, *, params: Object | None = None) -> Listing[dict[str, Any]]:
        """Yield each page of any list, as JSON with `results` and `next_cursor`."""
        return Listing(Call("GET", path, params or {}), lambda page: [page])


class Keepwell(Client[SyncDriver]):
    """The blocking client, which threads may share. It defaults to KEEPWELL_URL and KEEPWELL_API_KEY."""

    def __init__(
        self,
        *,
        url: str | None = None,
        api_key: str | None = None,
        timeout: float = 60,
        retries: int = 3,
        http_client: httpx2.Client | None = None,
    ) -> None:
        super().__init__(SyncDriver(Server.of(url, api_key, timeout, retries), http_client))

    def close(self) -> None:
        self._driver.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncKeepwell(Client[AsyncDriver]):
    """The client for asyncio. Await each method, and read lists with `async for`."""

    def __init__(
        self,
        *,
        url: str | None = None,
        api_key: str | None = None,
        timeout: float = 60,
        retries: int = 3,
        http_client: httpx2.AsyncClient | None = None,
    ) -> None:
        super().__init__(AsyncDriver(Server.of(url, api_key, timeout, retries), http_client))

    async def close(self) -> None:
        await self._driver.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
