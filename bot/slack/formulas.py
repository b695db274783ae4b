"""Makes a file of delimited text safe to open in a spreadsheet, which would run a cell such as `=1+1`."""

import codecs
import re
from contextlib import suppress

# Exports that are called .xls are often CSV, and Excel opens them as that.
SUFFIXES = (".csv", ".tsv", ".tab", ".xls")
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
DELIMITERS = ",;\t"
SAMPLE_CHARACTERS = 4096

_NUMBER = re.compile(r"[-+][\d., %$€£¥]*+(?:[eE][-+]?\d++)?")
# A spreadsheet in another country splits on another delimiter, and then pays no heed to the file's quotes.
_CALL_AFTER_ANY_DELIMITER = re.compile(r"""([,;\t\r\n]"?)(?==|[-+@]{1,9}[A-Za-z][\w.]{0,40}[(|])""")


def safe_to_open(name: str, data: bytes) -> bytes:
    """Puts an apostrophe before each cell that could be a formula. Numbers, and all other bytes, stay as they are."""
    if not name.lower().endswith(SUFFIXES) or data.startswith(WORKBOOKS):
        return data
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return _as_text(data.decode("utf-16", errors="replace")).encode("utf-16")
    with suppress(UnicodeDecodeError):
        # Excel reads UTF-8 only after a byte order mark.
        return _as_text(data.decode("utf-8-sig")).encode("utf-8" if data.isascii() else "utf-8-sig")
    mark = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
    return mark + _as_text(data.removeprefix(mark).decode("latin-1")).encode("latin-1")


def _as_text(table: str) -> str:
    sample = re.sub(r'"[^"]*"', "", table[:SAMPLE_CHARACTERS])
    ends = rf"{max(DELIMITERS, key=sample.count)}\r\n"
    # A quoted cell is matched whole, since no other cell begins inside it. Of the rest, few can be formulas.
    cells = re.compile(rf"""(?<![^{ends}])(?:"(?:[^"]++|"")*+"?|[-+=@ ][^{ends}]*+)""")
    return _CALL_AFTER_ANY_DELIMITER.sub(r"\1'", cells.sub(lambda cell: _guarded(cell[0]), table))


def _guarded(cell: str) -> str:
    quote = '"' * cell.startswith('"')
    value = cell.removeprefix(quote).removesuffix(quote)
    is_formula = value.lstrip().startswith("=") or (value.startswith(("+", "-", "@")) and not _NUMBER.fullmatch(value))
    return f"{quote}'{cell.removeprefix(quote)}" if is_formula else cell
