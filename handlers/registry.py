"""The program's long-lived components, by type, so that each handler can name those it needs in its signature."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar, cast

T = TypeVar("T")


class Registry:
    def __init__(self, *components: object) -> None:
        self._by_type: dict[type, object] = {type(each): each for each in (self, *components)}

    def __getitem__(self, kind: type[T]) -> T:
        return cast(T, self._by_type[kind])

    def add(self, component: T) -> T:
        self._by_type[type(component)] = component
        return component

    def call(self, function: Callable[..., T], *args: Any, **named: Any) -> T:
        """Calls it with these arguments, and fills in each parameter that is annotated with a component's type."""
        declared = inspect.signature(function).parameters.values()
        needed = {each.name: self[each.annotation] for each in declared if each.annotation in self._by_type}
        return function(*args, **needed, **named)
