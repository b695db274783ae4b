"""Where the text in a call's input came from, found by comparing it with what was said and read before."""

import asyncio
import json
import time
from collections.abc import Iterator
from dataclasses import replace

import sqlalchemy as sa

from bot.access.notes import holder_for
from bot.connections.apps.named_resources import unescaped
from bot.parts import as_text
from bot.tools.phrases import PHRASE_CHARACTERS, as_phrase, could_be_code, phrases_of, words_of
from bot.tools.tool import Caller, Plan, Query
from bot.tools.workspace.note_text import repeats
from bot.tools.workspace.notes import own_notes
from policy.facts import WORKSPACE, Mark
from policy.sources import Source, Sources
from storage.base import Json
from storage.notes import known_to
from storage.runs import Call, CallState, RequestKind, Run
from storage.transaction import Transaction

REQUESTS_COMPARED = 20
RESULTS_COMPARED = 50
# Anything can be spelled with enough short words or small numbers, so only a few are allowed.
SHORT_CHARACTERS = 3
SMALL_NUMBER = 100
SHORT_PIECES = 3
PIECES_COMPARED = 1000

CLIENT_MEMORY_SECONDS = 60 * 60
# These fields of the workspace's tools hold no prose, and only repeat what a list has shown.
NAMING = ("project", "task", "assignee", "due", "status")


async def is_known(caller: Caller, query: Query) -> bool:
    """Whether all of a query came from the asker, or from the connection that it goes to."""

    def compare(tx: Transaction) -> bool:
        run = caller.run
        theirs = (Run.conversation == run.conversation, Run.principal == run.principal) if run else (sa.false(),)
        runs = tx.all(Run, *theirs, order_by=[Run.id.desc()], limit=REQUESTS_COMPARED)
        # Only finished calls count as the app's own words, since a refusal can quote the input.
        answered = (Call.connection == caller.tool.connection, Call.state == CallState.DONE)
        of_these_runs = Call.run.in_([each for run in runs for each in run.lineage])
        calls = tx.all(Call, of_these_runs, *answered, order_by=[Call.id.desc()], limit=RESULTS_COMPARED)
        said = [each.own_words for each in runs if each.kind is not RequestKind.TRANSCRIPT]
        return is_made_of(query, [caller.situation.own_words, *said], [as_text(call.parts) for call in calls])

    return await caller.services.db.read(compare)


def is_made_of(query: Query, said: list[str], answers: list[str]) -> bool:
    """Whether each key and value is in the tool's schema, or is made of whole words from these texts."""
    values = list(_scalars(query.given))
    if len(values) > PIECES_COMPARED:
        return False
    offered = set(_scalars(query.schema))
    theirs = set(words_of(" ".join(said)))
    answered = words_of(unescaped("\n".join([*answers, json.dumps(query.schema)])))
    vocabulary, joined = set(answered), as_phrase(answered)
    short = 0
    for value in values:
        words = words_of(str(value))
        new = [word for word in words if word not in theirs]
        if (isinstance(value, str) and value in offered) or (words and not new):
            continue
        if not isinstance(value, str) and (value in offered or value in range(SMALL_NUMBER + 1)):
            short += 1
        elif not vocabulary.issuperset(new):
            return False
        elif not words or as_phrase(words) in joined:
            short += len("".join(words)) <= SHORT_CHARACTERS
        else:
            # One long answer holds the words for almost any sentence, so scattered words count as short pieces.
            short += len(new)
    return short <= SHORT_PIECES


async def read_by_client(caller: Caller, run: Run, plan: Plan) -> Sources:
    """The sources that an outside AI tool has read lately, and that this call could pass on. They carry no mark.

    For a call beyond the workspace, that is all of them. Within it, only those that the input repeats count.
    Otherwise one list of a person's tasks would stop every change to a project that others read.
    """
    lately = (
        sa.select(Run.sources)
        .where(Run.conversation == run.conversation, Run.principal == run.principal)
        .where(Run.said_at > time.time() - CLIENT_MEMORY_SECONDS)
    )

    def everything(tx: Transaction) -> set[Source]:
        return {source for stored in tx.connection.scalars(lately) for source in stored}

    def repeated(tx: Transaction) -> list[tuple[Sources, set[str]]]:
        reads = lately.add_columns(Call.parts).where(Call.run == Run.id, Call.state == CallState.DONE, ~Call.is_change)
        rows = tx.connection.execute(reads.order_by(Run.id.desc()).limit(RESULTS_COMPARED))
        return [(stored, phrases_shared(plan.input, as_text(parts))) for stored, parts in rows]

    if caller.tool.connection != WORKSPACE:
        read = await caller.services.db.read(everything)
    else:
        found = [each for each in await caller.services.db.read(repeated) if each[1]]
        # A phrase is no secret if it also stands in a source that these readers may see.
        in_the_open = [phrases for sources, phrases in found if await caller.access.may_show(sources, plan.reaches)]
        read = {source for sources, phrases in found if phrases.difference(*in_the_open) for source in sources}
    return frozenset(replace(source, mark=Mark.NONE, bot="") for source in read)


async def notes_repeated(caller: Caller, plan: Plan, schema: Json) -> Sources:
    """The source of the asker's own notes, if the call could pass on what they say.

    They are in every DM, so if they always counted, no change that others can see would run without a card.
    """
    run = caller.run
    holder = holder_for(run) if run and (plan.reaches or plan.query or caller.tool.is_change) else None
    if run is None or holder is None or holder not in caller.access.alone:
        return frozenset()
    # Forgotten notes count too, or a model could forget a note and then pass it on.
    notes = await caller.services.db.read_by_key(lambda tx: known_to(tx, run.conversation, holder))
    if not notes:
        return frozenset()
    naming, offered = NAMING if caller.tool.connection == WORKSPACE else (), set(_scalars(schema))
    given = {name: value for name, value in plan.input.items() if name not in naming}
    text = " ".join(str(value) for value in _scalars(given) if value not in offered)
    is_repeated = await asyncio.to_thread(repeats, text, [note.text for note in notes], run.own_words)
    return frozenset([own_notes(caller)] if is_repeated else [])


def phrases_shared(given: Json, result: str) -> set[str]:
    """What both hold: runs of a few words, whole short values, and single words that could be codes."""
    read = words_of(result)
    joined, vocabulary, runs = as_phrase(read), set(read), set(phrases_of(read))
    shared: set[str] = set()
    for words in (words_of(str(given[name])) for name in given if name not in NAMING):
        shared |= runs.intersection(phrases_of(words))
        shared |= {word for word in vocabulary.intersection(words) if could_be_code(word)}
        if len("".join(words)) >= PHRASE_CHARACTERS and as_phrase(words) in joined:
            shared.add(as_phrase(words))
    return shared


def _scalars(value: object) -> Iterator[str | float]:
    """Every key, text and number, at any depth."""
    if isinstance(value, dict):
        yield from value
        yield from _scalars(list(value.values()))
    elif isinstance(value, list):
        for inner in value:
            yield from _scalars(inner)
    elif isinstance(value, str | int | float) and not isinstance(value, bool):
        yield value
