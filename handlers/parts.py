"""The program's long-lived objects, by type, so that each handler can name those it needs in its signature."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar, cast

T = TypeVar("T")


class Parts:
    def __init__(self, *parts: object) -> None:
        self._by_type: dict[type, object] = {type(part): part for part in (self, *parts)}

    def __getitem__(self, kind: type[T]) -> T:
        return cast(T, self._by_type[kind])

    def add(self, part: T) -> T:
        self._by_type[type(part)] = part
        return part

    def call(self, function: Callable[..., T], *args: Any, **named: Any) -> T:
        """Calls it with these arguments, and with a part for each parameter that is annotated with a part's type."""
        declared = inspect.signature(function).parameters.values()
        needed = {each.name: self[each.annotation] for each in declared if each.annotation in self._by_type}
        return function(*args, **needed, **named)
