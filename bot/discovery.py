"""Finds what a package's modules declare, so that adding a tool or a command touches one file."""

import importlib
import pkgutil
from types import ModuleType
from typing import TypeVar

T = TypeVar("T")


def declared_in(package: ModuleType, kind: type[T]) -> list[T]:
    names = (module.name for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."))
    values = (value for name in names for value in vars(importlib.import_module(name)).values())
    # A module may also make a list of them from a table.
    listed = (each for value in values for each in (value if isinstance(value, list) else [value]))
    # One that a module imports from another counts once.
    return list({id(each): each for each in listed if isinstance(each, kind)}.values())
