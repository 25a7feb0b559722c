"""Makes one definition both a blocking and an async method, in a way that type checkers follow."""

from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from functools import update_wrapper, wraps
from types import MethodType
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar, overload

from keepwell.client.drivers import AsyncDriver, SyncDriver
from keepwell.client.plans import Listing, Plan

P = ParamSpec("P")
T = TypeVar("T")
D = TypeVar("D", bound=SyncDriver | AsyncDriver)


class Group(Generic[D]):
    def __init__(self, driver: D) -> None:
        self._driver = driver


class Method(Generic[P, T]):
    """Wraps a function that returns a plan.

    A blocking client returns the plan's result, and an async one a coroutine.
    """

    def __init__(self, plan: Callable[Concatenate[Any, P], Plan[T]]) -> None:
        def blocking(group: Group[SyncDriver], /, *args: P.args, **kwargs: P.kwargs) -> T:
            return group._driver.run(plan(group, *args, **kwargs))

        async def awaiting(group: Group[AsyncDriver], /, *args: P.args, **kwargs: P.kwargs) -> T:
            return await group._driver.run(plan(group, *args, **kwargs))

        self.__doc__ = plan.__doc__
        self._blocking = update_wrapper(blocking, plan)
        self._awaiting = update_wrapper(awaiting, plan)

    @overload
    def __get__(self, group: None, owner: type) -> Self: ...
    @overload
    def __get__(self, group: Group[SyncDriver], owner: type) -> Callable[P, T]: ...
    @overload
    def __get__(self, group: Group[AsyncDriver], owner: type) -> Callable[P, Coroutine[Any, Any, T]]: ...
    def __get__(self, group: Group[Any] | None, owner: type) -> Any:
        if group is None:
            return self
        return MethodType(self._blocking if isinstance(group._driver, SyncDriver) else self._awaiting, group)


class Paged(Generic[P, T]):
    """Wraps a function that returns a listing, as a plain or async iterator that fetches pages when they are needed."""

    def __init__(self, listing: Callable[Concatenate[Any, P], Listing[T]]) -> None:
        @wraps(listing)
        def iterate(group: Group[Any], /, *args: P.args, **kwargs: P.kwargs) -> Any:
            return group._driver.iterate(listing(group, *args, **kwargs))

        self.__doc__ = listing.__doc__
        self._iterate = iterate

    @overload
    def __get__(self, group: None, owner: type) -> Self: ...
    @overload
    def __get__(self, group: Group[SyncDriver], owner: type) -> Callable[P, Iterator[T]]: ...
    @overload
    def __get__(self, group: Group[AsyncDriver], owner: type) -> Callable[P, AsyncIterator[T]]: ...
    def __get__(self, group: Group[Any] | None, owner: type) -> Any:
        return self if group is None else MethodType(self._iterate, group)
