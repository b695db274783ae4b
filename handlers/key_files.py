"""The data folder, and the files in which the secret key is kept."""

import os
import secrets
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from handlers.errors import StartupError
from handlers.settings import KEY_CHARACTERS, Settings

UNUSABLE = (
    "BEHALF_SECRET_KEY is not set, and I can't use secret.key in BEHALF_DATA_DIR instead. "
    "Put the key in either, and let this user read the file."
)


def data_dir(settings: Settings) -> Path:
    try:
        folder = settings.behalf_data_dir.expanduser().resolve()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise StartupError(f"BEHALF_DATA_DIR is not a folder that I can create: {error.strerror}.") from None
    except RuntimeError:
        raise StartupError("BEHALF_DATA_DIR leads nowhere. Check its ~ and its links.") from None
    return folder


def key_file(settings: Settings, suffix: str = "") -> Path:
    """Its folder may not exist: on PostgreSQL, with the key as a setting, none is needed."""
    return Path(os.path.expanduser(settings.behalf_data_dir), f"secret.key{suffix}").absolute()  # noqa: PTH111


def new_key() -> str:
    return secrets.token_urlsafe(32)


def read_key(file: Path) -> str | None:
    with suppress(OSError, UnicodeDecodeError):
        if len(key := file.read_text(encoding="utf-8-sig").strip()) >= KEY_CHARACTERS:
            return key
    return None


def given_key(settings: Settings) -> str | None:
    """The key that the operator has set, or else the one in the data folder."""
    if settings.behalf_secret_key:
        return settings.behalf_secret_key.get_secret_value()
    if not os.path.lexists(key_file(settings)):
        return None
    if key := read_key(key_file(settings)):
        return key
    raise StartupError(UNUSABLE)


def make_key(settings: Settings) -> str:
    data_dir(settings)
    # A link replaces nothing, so two processes that start at once get the same key.
    with suppress(OSError):
        save(key_file(settings), new_key(), put=os.link)
    if key := read_key(key_file(settings)):
        return key
    raise StartupError(UNUSABLE)


def save(file: Path, text: str, put: Callable[[Path, Path], object] = os.replace) -> None:
    """Writes the file atomically, and syncs it to disk. A new file is private, and an old one keeps its mode."""
    file = file.resolve()
    with TemporaryDirectory(dir=file.parent, prefix=".behalf-") as folder:
        draft, like = Path(folder, file.name), (file if file.exists() else file.parent).stat()
        draft.write_bytes(text.encode())
        draft.chmod(like.st_mode if file.exists() else 0o600)
        # The server must still be able to read what root has written.
        if os.geteuid() == 0:
            with suppress(OSError):
                os.chown(draft, like.st_uid, like.st_gid)
        _sync(draft)
        put(draft, file)
    _sync(file.parent)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
