"""Makes one definition both a blocking and an async method, in a way that type checkers follow."""

from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from functools import update_wrapper, wraps
from types import MethodType
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar, overload

from keepwell.client.drivers import Awaiting, Blocking
from keepwell.client.plans import Listing, Plan

P = ParamSpec("P")
T = TypeVar("T")
D = TypeVar("D", bound=Blocking | Awaiting)


class Group(Generic[D]):
    def __init__(self, driver: D) -> None:
        self._driver = driver


class Method(Generic[P, T]):
    """Gives the plan's result, or a coroutine of it."""

    def __init__(self, plan: Callable[Concatenate[Any, P], Plan[T]]) -> None:
        def blocking(group: Group[Blocking], /, *args: P.args, **kwargs: P.kwargs) -> T:
            return group._driver.run(plan(group, *args, **kwargs))

        async def awaiting(group: Group[Awaiting], /, *args: P.args, **kwargs: P.kwargs) -> T:
            return await group._driver.run(plan(group, *args, **kwargs))

        self.__doc__ = plan.__doc__
        self._blocking = update_wrapper(blocking, plan)
        self._awaiting = update_wrapper(awaiting, plan)

    @overload
    def __get__(self, group: None, owner: type) -> Self: ...
    @overload
    def __get__(self, group: Group[Blocking], owner: type) -> Callable[P, T]: ...
    @overload
    def __get__(self, group: Group[Awaiting], owner: type) -> Callable[P, Coroutine[Any, Any, T]]: ...
    def __get__(self, group: Group[Any] | None, owner: type) -> Any:
        if group is None:
            return self
        return MethodType(self._blocking if isinstance(group._driver, Blocking) else self._awaiting, group)


class Paged(Generic[P, T]):
    """Gives an iterator, or an async one, that fetches pages as they are needed."""

    def __init__(self, listing: Callable[Concatenate[Any, P], Listing[T]]) -> None:
        @wraps(listing)
        def walk(group: Group[Any], /, *args: P.args, **kwargs: P.kwargs) -> Any:
            return group._driver.walk(listing(group, *args, **kwargs))

        self.__doc__ = listing.__doc__
        self._walk = walk

    @overload
    def __get__(self, group: None, owner: type) -> Self: ...
    @overload
    def __get__(self, group: Group[Blocking], owner: type) -> Callable[P, Iterator[T]]: ...
    @overload
    def __get__(self, group: Group[Awaiting], owner: type) -> Callable[P, AsyncIterator[T]]: ...
    def __get__(self, group: Group[Any] | None, owner: type) -> Any:
        return self if group is None else MethodType(self._walk, group)
