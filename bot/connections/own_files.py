"""Behalf's own files and secrets, which no connection hands out or overwrites."""

import os
import re
import sqlite3
from collections.abc import Iterable
from contextlib import closing, suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import unquote, urlsplit

from storage.approvals import Copy

# A shorter one, such as the password `postgres`, is also an ordinary word.
SECRET_CHARACTERS = 10

_SECRET_NAME = re.compile(r"(?:^|_)(?:KEY|TOKEN|SECRET|PASSWORD)$|^PGPASSWORD$", re.IGNORECASE)
# A process's folder holds its environment, its memory and its open files.
_OF_A_PROCESS = re.compile(r"/+proc/(?:\d+|self|thread-self|kcore|[^/]*[*?\[$][^/]*)(?:/|$)")


@dataclass(frozen=True)
class OwnFiles:
    folders: tuple[Path, ...] = ()
    """Every file that lies directly in one of these is Behalf's."""
    files: tuple[Path, ...] = ()
    """So are these, and the files beside them whose names begin alike, such as a database's log and its lock."""
    secrets: frozenset[str] = field(default=frozenset(), repr=False)

    @classmethod
    def of_this_process(cls, data_folder: Path, sqlite_file: str | None, secret_key: str) -> "OwnFiles":
        """`.env` has been read into the environment, where the model providers' keys are too."""
        named = [Path(".env"), *([Path(sqlite_file)] if sqlite_file else [])]
        files = {path for each in named for path in (each.absolute(), each.resolve())}
        secrets = {secret_key, *(each for name, value in os.environ.items() for each in _secrets_in(name, value))}
        return cls((data_folder.expanduser().resolve(),), tuple(files), frozenset(secrets))

    @property
    def folders_above(self) -> set[str]:
        above = (folder for each in (*self.folders, *self.files) for folder in each.parents)
        return set(map(str, (*self.folders, *above)))

    def include(self, path: str) -> bool:
        """Whether a whole path leads to one of them, under any name. It need not exist yet."""
        # Servers differ on whether `..` or a link is resolved first.
        plain = os.path.normpath(path)
        if _OF_A_PROCESS.match(plain):
            return True
        for real in {os.path.realpath(path), os.path.realpath(plain)}:
            is_here = Path(real).parent in self.folders or any(real.startswith(str(each)) for each in self.files)
            if _OF_A_PROCESS.match(real) or (is_here and not os.path.isdir(real)):  # noqa: PTH112
                return True
            if os.path.isfile(real) and (_is_one_of(real, self._existing()) or _is_backup(real)):  # noqa: PTH113
                return True
        return False

    def match(self, pattern: str) -> bool:
        """Whether a server that fills in wildcards could come upon one of them."""
        plain = os.path.normpath(pattern)
        return bool(re.search(r"[*?\[]", plain)) and any(fnmatchcase(str(each), plain) for each in self._existing())

    def lie_within(self, folder: str) -> bool:
        above = {*self.folders, *(each for file in (*self.folders, *self._existing()) for each in file.parents)}
        return any(_is_one_of(each, [*above, Path("/proc")]) for each in (folder, os.path.normpath(folder)))

    def _existing(self) -> list[Path]:
        in_folders = (each for folder in self.folders for each in folder.glob("*"))
        beside = (each for file in self.files for each in file.parent.glob(f"{file.name}*"))
        return [each for each in (*in_folders, *beside) if each.is_file()]


def _secrets_in(name: str, value: str) -> list[str]:
    if _SECRET_NAME.search(name):
        return [value] if len(value) >= SECRET_CHARACTERS else []
    password = None
    with suppress(ValueError):
        password = urlsplit(value).password
    if not password:
        return []
    return [password, unquote(password)] if len(unquote(password)) >= SECRET_CHARACTERS else [f":{password}@"]


def _is_one_of(path: str, others: Iterable[Path]) -> bool:
    """It compares the files themselves, so that a hard link, a second mount or another case is no disguise."""
    for other in others:
        with suppress(OSError):
            if other.samefile(path):
                return True
    return False


def _is_backup(path: str) -> bool:
    """A backup can lie anywhere. Never ask this of the live database: closing a file gives up its locks."""
    with (
        suppress(sqlite3.Error),
        closing(sqlite3.connect(f"{Path(path).as_uri()}?mode=ro&immutable=1", uri=True)) as file,
    ):
        return bool(file.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [Copy.__tablename__]).fetchone())
    return False
