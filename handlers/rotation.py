"""`behalf rotate-secret`.

The new key is saved beside the old, then the database moves to it in one transaction, and only then does it take the
old one's place. So whenever a crash comes, the database's key is in one of the two, and the next command finishes.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from bot.connections import rekeying
from bot.connections.vault import Vault, is_keyed, key_check_of
from bot.errors import Problem
from bot.wording import counted
from handlers import startup
from handlers.backups import installation
from handlers.env_file import ENV_FILE, with_value_replaced
from handlers.errors import StartupError
from handlers.key_files import data_dir, given_key, key_file, new_key, read_key, save
from handlers.settings import KEY_CHARACTERS, Settings, load_settings
from storage.database import AlreadyServing, Database, DatabaseUnavailable
from storage.verification import Tampered

SETTING = "BEHALF_SECRET_KEY"
PENDING = ".new"


async def rotate(settings: Settings, variable: str | None) -> None:
    new = new_key() if variable is None else _key_in(variable)
    with _alone(settings) as db:
        # This is read under the lock, so that no other rotation comes between this check and the change.
        old = startup.vault_of(settings, db)
        if new == given_key(settings):
            raise Problem(f"{variable} holds the present key. Give a new one.")
        is_ours_to_keep = _can_replace_key(settings)
        # A key that the operator chose, and keeps in the environment, is written nowhere.
        is_saved = is_ours_to_keep or variable is None
        if is_saved:
            with _saving("Nothing was changed."):
                data_dir(settings)
                save(key_file(settings, PENDING), new)
        if not is_ours_to_keep and variable is None:
            # It is printed before the change, since a container's data folder may end with this command.
            print(f"{SETTING}={new}", flush=True)
        await db.write(partial(rekeying.rotate, old, Vault(new)))
        told = _install(settings, new) if is_saved else [f"Set {SETTING} to the new key."]
        unreadable = await db.read(Vault(new).count_unreadable)
    print(
        "The secret key is changed, and the old one no longer opens this database.",
        *told,
        "Give the new key to every other server, and save it apart from your backups.",
        "Backups taken before now open only with the old key. Keep it for as long as them, and take a new backup.",
        *_about_unreadable(unreadable),
        sep="\n",
    )


async def give_up_lost_key(settings: Settings) -> None:
    with _alone(settings) as db:
        given = given_key(settings)
        if not await db.read(is_keyed) or (given and await db.read(Vault(given).fits)):
            raise Problem("This database's key is not lost, so nothing was changed. To change it, leave out --lost.")
        vault = Vault(startup.secret_key(settings))
        lost = await db.write(partial(rekeying.give_up_lost_key, vault))
        unreadable = await db.read(vault.count_unreadable)
    print(
        f"This database now has the key in {SETTING if settings.behalf_secret_key else key_file(settings)}. "
        "Save it apart from your backups.",
        f"Tasks, documents, policy and API keys are whole. The record keeps its {lost.length:,} sealed entries, "
        "but their seals can't be checked.",
        *_about_unreadable(unreadable),
        "Whatever else came from the lost key is gone: set the webhook again, give senders their automations' "
        "new secrets, and have outside AI tools that hold a client secret register anew.",
        sep="\n",
    )


async def finish_interrupted() -> None:
    """Finishes a rotation that a crash cut short. If that cannot be tried, the command that follows says why."""
    with suppress(StartupError, AlreadyServing):
        settings = load_settings()
        if new := read_key(key_file(settings, PENDING)):
            with startup.open_database(settings, with_key=False) as db:
                if await db.read(key_check_of) == Vault(new).chain.key_check:
                    with db.sole_server():
                        _install(settings, new)


@contextmanager
def _alone(settings: Settings) -> Iterator[Database]:
    # In the wrong folder, an empty database would be made, and the real one's key replaced.
    with installation(settings):
        pass
    with startup.open_database(settings, with_key=False) as db:
        try:
            with db.sole_server():
                yield db
        except AlreadyServing:
            raise Problem("Behalf is serving this database. Stop every server first. Nothing was changed.") from None
        except Tampered as fault:
            raise Problem(f"The record was altered. {fault} Nothing was changed.") from None
        except DatabaseUnavailable:
            raise Problem("The database broke off. Keep both keys, and run this again once it is back.") from None


def _key_in(variable: str) -> str:
    """The refusal does not repeat the word, which may be a key."""
    if len(key := os.environ.get(variable, "").strip()) < KEY_CHARACTERS:
        raise Problem(
            f"--key-from takes the name of an environment variable that holds {KEY_CHARACTERS} characters or more, "
            "and never the key itself."
        )
    return key


def _can_replace_key(settings: Settings) -> bool:
    """False if only the operator can, as when it is in the environment."""
    if settings.behalf_secret_key:
        return _env_file_with(settings, "") is not None
    if not _is_replaceable(key_file(settings)):
        raise Problem(f"I can't replace {key_file(settings)}. Give its key as {SETTING}, and run this again.")
    return True


def _env_file_with(settings: Settings, new: str) -> str | None:
    old = settings.behalf_secret_key
    return with_value_replaced(SETTING, old.get_secret_value(), new) if old and _is_replaceable(ENV_FILE) else None


def _is_replaceable(file: Path) -> bool:
    return os.access(file.resolve().parent, os.W_OK)


def _install(settings: Settings, new: str) -> list[str]:
    """Puts the pending key in the old one's place, and returns what to tell. It is safe to repeat."""
    file, pending = key_file(settings), key_file(settings, PENDING)
    env_text, given = _env_file_with(settings, new), given_key(settings)
    old = given if env_text else read_key(file)
    told = []
    with _saving(f"The database has its new key, which is in {pending}. Set {SETTING} to it, and delete that file."):
        if old and old != new:
            aside = key_file(settings, f".until-{datetime.now(UTC):%Y%m%d-%H%M%S.%f}")
            save(aside, old)
            told.append(f"The old key is in {aside}. Move it to where you keep such keys.")
        if env_text:
            save(ENV_FILE, env_text)
            os.environ.update({name: new for name in os.environ if name.upper() == SETTING})
            told.insert(0, f"The new key is in .env. If the environment sets {SETTING} too, change it there.")
        elif given != new:
            save(file, new)
            mend = f" Set {SETTING} to it and delete that file, or unset {SETTING}."
            told.insert(0, f"The new key is in {file}.{mend if settings.behalf_secret_key else ''}")
        pending.unlink(missing_ok=True)
    return told


@contextmanager
def _saving(ending: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Problem(f"I can't save the key: {error.strerror}. {ending}") from None


def _about_unreadable(count: int) -> list[str]:
    told = (
        f"{counted(count, 'stored credential')} can't be read without another key. "
        "`behalf doctor` names the connections to remove and add again."
    )
    return [told] if count else []
