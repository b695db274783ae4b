"""`.env` in the current folder. A line that cannot be read is never skipped in silence."""

import json
import os
import re
from pathlib import Path

from dotenv.parser import Binding, parse_stream

from handlers.errors import StartupError

ENV_FILE = Path(".env")


def load_env_file() -> None:
    """Loads it into the environment, where the model providers look for their keys."""
    for name, value in {line.key: line.value for line in _lines()}.items():
        if name and value:
            os.environ.setdefault(name, value)


def with_value_replaced(name: str, old: str, new: str) -> str | None:
    """The text of `.env` with nothing else changed, or `None` unless it gives this setting the old value."""
    lines = _lines()
    setting = [line for line in lines if (line.key or "").upper() == name and (line.value or "").strip() == old]
    written = new if re.fullmatch(r"[\w-]+", new) else json.dumps(new, ensure_ascii=False)

    def replaced(text: str) -> str:
        return f"{text.partition('=')[0]}={written}{text[len(text.rstrip()) :]}"

    texts = (replaced(line.original.string) if line in setting else line.original.string for line in lines)
    return "".join(texts) if setting else None


def _lines() -> list[Binding]:
    try:
        with ENV_FILE.open(encoding="utf-8-sig") as file:
            lines = list(parse_stream(file))
    except (FileNotFoundError, IsADirectoryError):
        return []
    except OSError as error:
        raise StartupError(f"I can't read .env: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise StartupError(".env is not UTF-8 text. Save it again as UTF-8.") from None
    for line in lines:
        # `load_dotenv` would skip such a line, and Behalf would start without that setting.
        if line.error or (line.key and line.value is None) or "\0" in line.original.string:
            # The parser counts the blank lines above as part of it.
            text = line.original.string
            number = line.original.line + text[: -len(text.lstrip())].count("\n")
            raise StartupError(f"Line {number} of .env is not NAME=value. Check its = and its quotes.")
    return lines
