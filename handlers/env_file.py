"""`.env` in the current folder. A line that cannot be read is never skipped in silence."""

import os
from pathlib import Path

from dotenv.parser import parse_stream

from handlers.errors import StartupError


def load_env_file() -> None:
    """Into the environment, where the model providers look for their keys."""
    try:
        with Path(".env").open(encoding="utf-8-sig") as file:
            lines = list(parse_stream(file))
    except (FileNotFoundError, IsADirectoryError):
        return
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
    for name, value in {line.key: line.value for line in lines}.items():
        if name and value:
            os.environ.setdefault(name, value)
