"""What every table shares. Rows are plain dataclasses, read and written through `Transaction`."""

import hashlib
import secrets
import threading
import time
from enum import StrEnum
from functools import cached_property
from typing import Any, ClassVar, dataclass_transform

import sqlalchemy as sa
from pydantic import TypeAdapter
from sqlalchemy.orm import DeclarativeBase, MappedAsDataclass

from policy.sources import Sources

Json = dict[str, Any]


def well_formed(text: str) -> str:
    """PostgreSQL rejects NUL. Both databases, and the providers of models, reject a lone surrogate."""
    return text.encode(errors="replace").decode().replace("\0", "\ufffd")


class StorableText(sa.TypeDecorator[str]):
    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: sa.Dialect) -> str | None:
        return value and well_formed(value)


class TypedJson(sa.TypeDecorator[Any]):
    """A column that holds JSON, and is read and written as values of one Python type."""

    impl = sa.JSON(none_as_null=True)
    cache_ok = True

    def __init__(self, kind: Any) -> None:
        super().__init__()
        self.kind = kind

    def process_bind_param(self, value: Any, dialect: sa.Dialect) -> Any:
        return None if value is None else self._adapter.dump_python(value, warnings="error", mode="json")

    def process_result_value(self, value: Any, dialect: sa.Dialect) -> Any:
        return None if value is None else self._adapter.validate_python(value)

    @cached_property
    def _adapter(self) -> TypeAdapter[Any]:
        return TypeAdapter(self.kind)


@dataclass_transform(kw_only_default=True)
class Base(MappedAsDataclass, DeclarativeBase, kw_only=True):
    __table__: ClassVar[sa.Table]

    metadata = sa.MetaData(
        naming_convention={
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "fk": "fk_%(table_name)s_%(column_0_N_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        str: StorableText,
        float: sa.Double,
        StrEnum: sa.Enum(
            StrEnum, native_enum=False, length=20, values_callable=lambda kind: [each.value for each in kind]
        ),
        Json: sa.JSON(none_as_null=True),
        Sources: TypedJson(Sources),
        list[str]: sa.JSON(none_as_null=True),
        list[Json]: sa.JSON(none_as_null=True),
    }


ID_CHARACTERS = 26
_id_lock = threading.Lock()
_last_tick = 0


def new_id() -> str:
    """An opaque id that sorts after every earlier one. Queues and histories rely on that order."""
    global _last_tick
    with _id_lock:
        _last_tick = max(_last_tick + 1, time.time_ns() // 1000)
        return f"{_last_tick:014x}{secrets.token_hex(6)}"


def made_at(row_id: str) -> float:
    """The time at which `new_id` made this id."""
    return int(row_id[:14], 16) / 1_000_000


def first_id_at(moment: float) -> str:
    """What sorts after every id that was made before this time, and before all later ones."""
    return f"{max(int(moment * 1_000_000), 0):014x}"


def continue_ids_after(row_id: str) -> None:
    """Make new ids sort after this one, even if the clock has gone back since it was made."""
    global _last_tick
    with _id_lock:
        _last_tick = max(_last_tick, int(row_id[:14], 16))


def digest(text: str) -> str:
    """A fast hash. It can be stored in place of a token, which is long and random, but not of a password."""
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()
