"""Documents, with full-text search and every version kept."""

import asyncio
from dataclasses import replace
from functools import partial
from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints

from bot.access.access import ANY_READ
from bot.access.policies import SharedProject
from bot.errors import NoAccess, Problem
from bot.tools.edits import text_changes
from bot.tools.overwrites import Overwrite, changed_meanwhile, note_seen, why_destructive
from bot.tools.projects import access_project, listable, project_source, unless_echoed
from bot.tools.tool import Caller, Input, Local, Plan, Result, ready, tool
from bot.tools.withholding import listing
from bot.wording import clip, one_line
from policy.facts import WORKSPACE, Effect, Kind
from policy.resources import Resource, resource
from policy.sources import Source
from storage import documents, search_terms
from storage.documents import Version
from storage.policies import Level
from storage.search_terms import Term
from storage.transaction import Transaction

MATCH_LIMIT = 20
# Rules on single documents are applied after the query, so it fetches more matches than are shown.
CANDIDATES = 100
EXCERPT_CHARACTERS = 300
BEFORE_THE_HIT = 70
ONLY_SIMILAR = "No document has exactly these words. These have similar ones."


class Search(Input):
    query: str = Field(
        max_length=500, description="A few words or their beginnings, all of which must occur. * lists the newest."
    )
    project: str = Field("", max_length=200, description="Leave out for all projects.")


class OneDocument(Input):
    project: str = Field(min_length=1, max_length=200)
    title: Annotated[str, Field(min_length=1, max_length=200), AfterValidator(one_line)]


class Reading(OneDocument):
    version: int = Field(0, ge=0, le=10**9, description="Leave out for the latest.")


class Writing(OneDocument):
    content: Annotated[str, StringConstraints(strip_whitespace=False, max_length=100_000)]


@tool(WORKSPACE, Kind.READ)
async def docs_search(caller: Caller, args: Search) -> Plan:
    """Search the titles and text of documents."""
    shown, withheld = await listable(caller, args.project)
    exact, loose = (search_terms.wanted(args.query, loosely=loosely) for loosely in (False, True))

    async def search(projects: list[SharedProject], terms: list[Term]) -> tuple[list[tuple[str, Version]], bool]:
        """The matches that can be shown here, and whether there are others that only the person may see."""
        names = [project.name for project in projects]
        found = (
            await caller.services.db.read(lambda tx: documents.search(tx, names, terms, CANDIDATES)) if names else []
        )
        visible = [(name, version) for name, version in found if not caller.is_hidden(_resource(name, version.title))]
        here = [
            (name, version)
            for name, version in visible
            if args.project or await caller.can_list_here(_resource(name, version.title))
        ]
        return here, len(here) < len(visible)

    # The groups are searched apart, so that matches which cannot be shown here never crowd out the others.
    matches, more = await search(shown, exact)
    if is_loose := not matches and loose != exact:
        matches, more = await search(shown, loose)
    more = more or any(await search(withheld, loose if is_loose else exact))
    lines = await asyncio.to_thread(_lines, matches[:MATCH_LIMIT], args.query)
    if lines and is_loose:
        lines.insert(0, ONLY_SIMILAR)
    if len(matches) > MATCH_LIMIT:
        lines.append(f"These are the best {MATCH_LIMIT}. Add a word to narrow the search.")
    sources = {_source(caller, *match) for match in matches[:MATCH_LIMIT]}
    sources.update(project_source(project.name) for project in shown if args.project)
    targets = tuple(Resource(source.kind, source.value) for source in sorted(sources))
    sources |= await _searched_sources(caller, args.query, shown, found=bool(matches))
    text = listing(caller, lines, "No documents match.", withholds=not args.project)
    result = Result(text, frozenset(sources), withheld=more)
    named = tuple(Resource("project", project.name) for project in shown if args.project)
    return Plan(
        "Search documents", ready(result), args.model_dump(exclude_defaults=True), targets=targets, named_targets=named
    )


@tool(WORKSPACE, Kind.READ)
async def docs_read(caller: Caller, args: Reading) -> Plan:
    """Read a whole document, or an earlier version of it."""
    project = await access_project(caller, args.project, Level.READ)
    target = _resource(project.name, args.title)

    def read(tx: Transaction) -> Result:
        document = documents.titled(tx, project.name, args.title)
        if document is None:
            raise NoAccess(f"There is no document “{args.title}” in {project.name} that you can see.")
        version = documents.version(tx, document, args.version or document.latest)
        if version is None:
            raise Problem(f"“{args.title}” has no version {args.version}.")
        if version.number == document.latest:
            note_seen(tx, caller, {str(target): {"content": version.content}})
        heading = f"“{version.title}” in {project.name}, version {version.number} of {document.latest}:"
        sources = frozenset([_source(caller, project.name, version)])
        return Result(f"{heading}\n\n{version.content}", sources, is_shown_whole=True)

    planned = args.model_dump(exclude_defaults=True) | {"project": project.name}
    summary = f"Read “{args.title}” in {project.name}"
    return Plan(summary, Local(read), planned, targets=(target,))


@tool(WORKSPACE, Kind.WRITE, writes_documents=True)
async def docs_write(caller: Caller, args: Writing) -> Plan:
    """Create a document, or replace the whole text of one that you have read. Earlier versions are kept."""
    project = await access_project(caller, args.project, Level.EDIT)
    author, mark = caller.authorship()
    me, target = caller.access.person.id, _resource(project.name, args.title)
    label = f"“{args.title}” in {project.name}"

    def look(tx: Transaction) -> tuple[Version | None, bool]:
        latest = documents.latest(tx, project.name, args.title)
        return latest, latest is None or documents.is_all_by(tx, latest.document, me)

    old, is_own = await caller.services.db.read(look)

    def apply(tx: Transaction) -> Result:
        number = documents.save(tx, project.name, args.title, args.content, author=author, mark=mark, saved_by=me)
        if number != (old.number if old else 0) + 1:
            raise changed_meanwhile(label)
        note_seen(tx, caller, {str(target): {"content": args.content}})
        text = f"Saved {label} as version {number}."
        return Result(text, unless_echoed(args.project, project), before={"version": number - 1})

    planned = args.model_dump() | {"project": project.name}
    summary = f"Write the document {label}"
    plan = Plan(summary, Local(apply), planned, targets=(target,), reaches=project.readers, topic=args.title)
    if old is None or caller.is_hidden(target):
        return plan
    read_with = None if caller.access.ruled(Effect.NEVER, ANY_READ, target) else "docs_read"
    replaced = {} if read_with and old.content == args.content else {"content": old.content}
    write = Overwrite(str(target), label, read_with, replaced, "content", args.content, is_own)
    plan = replace(plan, destroys=await why_destructive(caller, write))
    if not read_with:
        return replace(plan, changes=lambda: f"A rule keeps you from reading version {old.number}, which is replaced.")
    shown = frozenset([_source(caller, project.name, old)])
    return replace(plan, summary_sources=shown, changes=partial(text_changes, old.content, args.content))


async def _searched_sources(caller: Caller, query: str, searched: list[SharedProject], *, found: bool) -> set[Source]:
    """The searched projects count as sources, since a model could learn their text by trying many words."""
    is_own_query = set(documents.words(query)) <= set(documents.words(caller.situation.own_words))
    if caller.situation.is_command or (found and is_own_query):
        return set()
    names = [project.name for project in searched]
    return set(map(project_source, await caller.services.db.read(lambda tx: documents.projects_with_any(tx, names))))


def _resource(project: str, title: str) -> Resource:
    return resource("doc", f"{project}/{title}")


def _source(caller: Caller, project: str, version: Version) -> Source:
    label = f"“{clip(version.title, 60)}” in {project}"
    mark = caller.mark_of(version.author, version.mark)
    return Source("doc", _resource(project, version.title).value, label, mark)


def _lines(matches: list[tuple[str, Version]], query: str) -> list[str]:
    return [f"• “{version.title}” in {project}: {_excerpt(version.content, query)}" for project, version in matches]


def _excerpt(content: str, query: str) -> str:
    text = one_line(content)
    hit = search_terms.first_hit(text, query)
    start = max(hit - BEFORE_THE_HIT, 0)
    # It begins with a whole word, in a script that has spaces.
    if start and (space := text.find(" ", start, hit)) >= 0:
        start = space + 1
    return f"{'…' if start else ''}{clip(text[start:], EXCERPT_CHARACTERS)}"
