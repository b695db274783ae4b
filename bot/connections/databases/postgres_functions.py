"""Which functions a statement may call. A read-only transaction alone stops few of the harmful ones."""

import re
from dataclasses import dataclass

FIRST_USER_OID = 16384

# PostgreSQL calls these stable, yet they run SQL that is given as text, or tell of the server and other tables.
_REVEALING = re.compile(r"_?pg_|txid_|inet_(server|client)_|has_|to_reg|.*(_to_xml|_description$|_in$)|current_setting")
_HARMLESS = {
    *("random", "random_normal", "array_sample", "array_shuffle", "gen_random_uuid", "uuidv4", "uuidv7"),
    *("clock_timestamp", "timeofday", "pg_typeof", "pg_size_pretty", "pg_column_size", "system", "bernoulli"),
}
_HARMLESS_IN_DEFINITIONS = {"current_setting", "nextval", "currval", "pg_notify", "pg_has_role"}
_HARMLESS_EXTENSIONS = {"citext", "hstore", "ltree", "pg_trgm", "pgcrypto", "unaccent", "uuid-ossp"}
_RUNS_UNSEEN_SQL = re.compile(r"\b(execute|copy|call|create|do(?!\s+(nothing|update)\b)|information_schema)\b", re.I)
_LEXEME = re.compile(r"""(?P<comment>--[^\r\n]*|/\*.*?\*/)|(?P<text>'[^']*')|"[^"]*\"""", re.DOTALL)
# After an escaped quote, a dollar quote or a nested comment, that pattern could lose its place.
_HARD_TO_LEX = re.compile(r"\\'|\$\w*\$|/\*((?!\*/).)*/\*", re.DOTALL)


@dataclass(frozen=True)
class Function:
    oid: int
    name: str
    language: str
    volatility: str
    extension: str | None
    body: str
    """Its source, if that is SQL or PL/pgSQL."""
    tree: str
    """The parse trees that the server stores for it."""

    @property
    def code(self) -> str:
        """The body without its comments. Its strings stay, since a trigger may run those."""
        return _without(self.body, "comment")

    def is_safe(self, *, in_definition: bool) -> bool:
        """What an owner wrote into a view or a function may do a little more than a statement may."""
        if self.oid < FIRST_USER_OID:
            if self.name in _HARMLESS or (in_definition and self.name in _HARMLESS_IN_DEFINITIONS):
                return True
            return self.volatility != "v" and not _REVEALING.match(self.name)
        if self.language in ("sql", "plpgsql"):
            return not _RUNS_UNSEEN_SQL.search(_without(self.body, "comment", "text"))
        is_compiled = self.language in ("c", "internal")
        return is_compiled and (self.volatility == "i" or self.extension in _HARMLESS_EXTENSIONS)


def _without(body: str, *kinds: str) -> str:
    if _HARD_TO_LEX.search(body):
        return body
    return _LEXEME.sub(lambda found: " " if found.lastgroup in kinds else found[0], body)
