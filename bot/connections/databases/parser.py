"""The first look at a statement: is it one, of the right kind, and which tables does it name?"""

import logging
import re
from collections.abc import Container
from itertools import pairwise

from sqlglot import Dialect, exp
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.tokenizer_core import Token, TokenType

from bot.connections.databases.engine import Statement, Table
from bot.errors import Problem
from bot.wording import counted, quotation

MAX_DEPTH = 30
# The parser backtracks, and some short statements would take it years.
MAX_NODES = 30_000
# This many small or round numbers are how SQL counts and limits. More could spell something.
PLAIN_NUMBERS = 6

ONLY_READS = "I only run a SELECT here, and one that changes and locks nothing."
ONLY_CHANGES = "I only run one INSERT, UPDATE, DELETE or MERGE here, and never change the schema."
TOO_INTRICATE = "The statement is nested too deeply for me to check. Make it simpler."

_FENCE = re.compile(r"(```|`)(?:(?i:\w*sql\w*|postgres)\s)?(?P<sql>.*)\1", re.DOTALL)
_CHANGES = (exp.Insert, exp.Update, exp.Delete, exp.Merge)
_READ_STARTS = {"SELECT", "WITH", "VALUES", "("}
_CHANGE_STARTS = {"INSERT", "UPDATE", "DELETE", "MERGE", "WITH"}
_NOT_IN_A_READ = {TokenType.INSERT, TokenType.UPDATE, TokenType.DELETE, TokenType.MERGE, TokenType.INTO}
_NAME = re.compile(r"[\w$\x80-\U0010ffff]+")
# After the name of one of these types, PostgreSQL takes nothing but a string that is valid for it.
_TIME_TYPE = re.compile(r"\b(time|timestamp|zone)$")
_OTHER_TYPE = re.compile(
    r"\b(interval|(small|big)?int(eger)?|numeric|decimal|real|float|precision|boolean|(var)?char|json)$"
)

# Its warnings quote the statement.
logging.getLogger("sqlglot").setLevel(logging.ERROR)


def parsed(typed: str, dialect_name: str, *, writes: bool) -> Statement:
    """Raises `Problem` for all but one statement of the kind that is wanted."""
    fenced = _FENCE.fullmatch(typed.strip())
    sql = (fenced["sql"] if fenced else typed).strip()
    if 'u&"' in sql.lower():
        raise Problem('Write names as they are, not with U&"…" escapes.')
    dialect = Dialect.get_or_raise(dialect_name)
    tokens = _one_statement(_tokens(sql, dialect))
    wrong_kind = Problem(ONLY_CHANGES if writes else ONLY_READS)
    if tokens[0].text.upper() not in (_CHANGE_STARTS if writes else _READ_STARTS):
        raise wrong_kind
    sql = sql[: tokens[-1].end + 1]
    tree = _tree(dialect, tokens, sql)
    if tree is None:
        if not writes and any(token.token_type in _NOT_IN_A_READ for token in tokens):
            raise wrong_kind
        return Statement(sql, writes, is_parsed=False)
    if not (_is_one_change(tree) if writes else _only_reads(tree)):
        raise wrong_kind
    return Statement(sql, writes, _tables(tree), action=_action(tree))


def _action(tree: exp.Expr) -> str:
    change = tree.find(*_CHANGES)
    table = change.this.find(exp.Table) if change and change.this else None
    if change is None or table is None:
        return ""
    name = table.name if re.fullmatch(r"\w{1,60}", table.name) else quotation(table.name)
    if isinstance(change, exp.Merge):
        return f"Add, change or delete rows of {name}"
    if isinstance(change, exp.Insert):
        if change.args.get("conflict") or change.args.get("alternative"):
            return f"Add or replace rows of {name}"
        rows = change.expression
        return f"Add {counted(len(rows.expressions), 'row') if isinstance(rows, exp.Values) else 'rows'} to {name}"
    # A condition may well match every row, so it is never said to match only some.
    which = "the matching rows" if any(map(change.args.get, ("where", "limit"))) else "every row"
    return f"{'Delete' if isinstance(change, exp.Delete) else 'Change'} {which} of {name}"


def values_in(sql: str, dialect_name: str) -> list[str]:
    """What a statement that has been parsed spells out: its texts, comments, quoted names and numbers."""
    tokens = Dialect.get_or_raise(dialect_name).tokenize(sql)
    quoted = [token.text for token in tokens if _is_string(token) or token.token_type is TokenType.IDENTIFIER]
    return [*quoted, *_telling_numbers(tokens), *(comment for token in tokens for comment in token.comments)]


def blanked(sql: str, known: Container[str]) -> str:
    """A PostgreSQL statement of the same shape, without its values, or any word whose lower case is not `known`."""
    tokens = _tokens(sql, Dialect.get_or_raise("postgres"))
    numbers, aliases = set(_telling_numbers(tokens)), dict[str, str]()

    def name(word: str, spelled: str) -> str:
        return spelled if word.lower() in known else aliases.setdefault(word.lower(), f"name_{len(aliases)}")

    def blank(at: int, token: Token) -> str:
        spelled, before = sql[token.start : token.end + 1], tokens[max(at - 2, 0) : at]
        if _is_string(token):
            return _blank_string(before)
        if token.token_type is TokenType.NUMBER:
            return "1" if token.text in numbers else token.text
        if token.token_type is TokenType.IDENTIFIER:
            return name(token.text, spelled)
        return _NAME.sub(lambda found: name(found[0], found[0]), spelled)

    # One operator can be several tokens, so those that touch must stay together.
    gaps = ("", *(" " * (token.start > before.end + 1) for before, token in pairwise(tokens)))
    return "".join(gaps[at] + blank(at, token) for at, token in enumerate(tokens))


def sources_of_view(definition: str) -> str:
    """The names that a SQLite view selects from, or its whole definition if the parser can't tell."""
    dialect = Dialect.get_or_raise("sqlite")
    try:
        tree = _tree(dialect, _one_statement(_tokens(definition, dialect)), definition)
    except Problem:
        return definition
    if not isinstance(tree, exp.Create) or not isinstance(tree.expression, exp.Query):
        return definition
    # SQLite also takes `x IN table`.
    after_in = (each.args.get("field") for each in tree.find_all(exp.In))
    return " ".join(each.sql(dialect, comments=False) for each in (*tree.find_all(exp.Table), *after_in) if each)


def _tokens(sql: str, dialect: Dialect) -> list[Token]:
    try:
        return dialect.tokenize(sql)
    except SqlglotError:
        raise Problem("I can't read that SQL. Is a quote or a comment left open?") from None


def _is_string(token: Token) -> bool:
    return token.token_type.name.endswith("STRING")


def _blank_string(before: list[Token]) -> str:
    """A null takes its type from its surroundings as a string does, and is valid for every type."""
    if before and _is_string(before[-1]):
        # A string can go on in the next line.
        return ""
    words = " ".join(token.text.lower() for token in before)
    if _TIME_TYPE.search(words) or words == "extract (":
        return "'2000-01-01 00:00'"
    return "'0'" if _OTHER_TYPE.search(words) else "(NULL)"


def _telling_numbers(tokens: list[Token]) -> list[str]:
    numbers = [token.text for token in tokens if token.token_type is TokenType.NUMBER]
    return [each for each in numbers if len(numbers) > PLAIN_NUMBERS or not re.fullmatch(r"\d\d?|10*", each)]


def _one_statement(tokens: list[Token]) -> list[Token]:
    while tokens and tokens[-1].token_type is TokenType.SEMICOLON:
        tokens.pop()
    if not tokens or any(token.token_type is TokenType.SEMICOLON for token in tokens):
        raise Problem("Give exactly one statement.")
    depth = 0
    for token in tokens:
        depth += (token.token_type is TokenType.L_PAREN) - (token.token_type is TokenType.R_PAREN)
        if depth > MAX_DEPTH:
            raise Problem(TOO_INTRICATE)
    return tokens


def _tree(dialect: Dialect, tokens: list[Token], sql: str) -> exp.Expr | None:
    """`None` for a mistake, and also for valid SQL that sqlglot does not know, such as an extension's operator."""
    try:
        return dialect.parser(max_nodes=MAX_NODES).parse(tokens, sql)[0]
    except ParseError as error:
        if any(each["description"].startswith(("Maximum number", "Maximum recursion")) for each in error.errors):
            raise Problem(TOO_INTRICATE) from None
    except (SqlglotError, IndexError):
        # It trips over a call with fewer arguments than it expects.
        pass
    return None


def _only_reads(tree: exp.Expr) -> bool:
    return isinstance(tree, exp.Query | exp.Values) and not tree.find(*_CHANGES, exp.Into, exp.Lock, exp.Command)


def _is_one_change(tree: exp.Expr) -> bool:
    return isinstance(tree, _CHANGES) and not any(isinstance(cte.this, _CHANGES) for cte in tree.find_all(exp.CTE))


def _tables(tree: exp.Expr) -> frozenset[Table]:
    """Where one name is both a table and a CTE, only the database can say which is meant, and it is asked too."""
    ctes = {Table("", cte.alias.lower()) for cte in tree.find_all(exp.CTE)}
    named = (each for each in tree.find_all(exp.Table) if isinstance(each.this, exp.Identifier))
    # What a change is made to is never a CTE.
    target = tree.this.find(exp.Table) if isinstance(tree, _CHANGES) and tree.this else None
    tables = (each for each in named if each is target or Table(each.db, each.name.lower()) not in ctes)
    return frozenset(Table(each.db, each.name) for each in tables if each.arg_key != "indexed")
