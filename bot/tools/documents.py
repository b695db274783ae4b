"""Documents, with full-text search and every version kept."""

from functools import partial
from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints

from bot.access.access import ANY_READ
from bot.access.sources import Source
from bot.errors import NoAccess, Problem
from bot.tools.edits import text_changes
from bot.tools.projects import access_project, listable, project_source, unless_echoed
from bot.tools.tool import Caller, Input, Local, Plan, Result, ready, tool
from bot.wording import clip, one_line
from policy.facts import WORKSPACE, Effect, Kind
from policy.resources import Resource, resource
from storage import documents
from storage.documents import Version
from storage.policies import Level
from storage.transaction import Transaction

MATCH_LIMIT = 20
# Rules on single documents are applied after the query, so it fetches some to spare.
CANDIDATES = 100
EXCERPT_WORDS = 40


class Search(Input):
    query: str = Field(max_length=500, description="A few words, all of which must occur. * lists the newest.")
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

    def search(tx: Transaction) -> list[tuple[str, Version]]:
        # Apart, so that matches which cannot be shown here never crowd out those that can.
        groups = ([project.name for project in group] for group in (shown, withheld) if group)
        return [match for names in groups for match in documents.search(tx, names, args.query, CANDIDATES)]

    matches: list[tuple[str, Version]] = []
    more = False
    for project, version in await caller.services.db.read(search):
        found = _resource(project, version.title)
        if caller.is_hidden(found):
            continue
        if args.project or await caller.can_list_here(found):
            matches.append((project, version))
        else:
            more = True
    lines = [
        f"• “{version.title}” in {project}: {_excerpt(version.content, args.query)}"
        for project, version in matches[:MATCH_LIMIT]
    ]
    if len(matches) > MATCH_LIMIT:
        lines.append(f"These are the best {MATCH_LIMIT}. Add a word to narrow the search.")
    sources = {_source(caller, *match) for match in matches[:MATCH_LIMIT]}
    sources.update(project_source(project.name) for project in shown if args.project)
    result = Result("\n".join(lines) or "No documents match.", frozenset(sources), withheld=more)
    targets = tuple(Resource(source.kind, source.value) for source in sorted(sources))
    named = tuple(Resource("project", project.name) for project in shown if args.project)
    return Plan(
        "Search documents", ready(result), args.model_dump(exclude_defaults=True), targets=targets, named_targets=named
    )


@tool(WORKSPACE, Kind.READ)
async def docs_read(caller: Caller, args: Reading) -> Plan:
    """Read a whole document, or an earlier version of it."""
    project = await access_project(caller, args.project, Level.READ)

    def read(tx: Transaction) -> Result:
        document = documents.titled(tx, project.name, args.title)
        if document is None:
            raise NoAccess(f"There is no document “{args.title}” in {project.name} that you can see.")
        version = documents.version(tx, document, args.version or document.latest)
        if version is None:
            raise Problem(f"“{args.title}” has no version {args.version}.")
        heading = f"“{version.title}” in {project.name}, version {version.number} of {document.latest}:"
        return Result(f"{heading}\n\n{version.content}", frozenset([_source(caller, project.name, version)]))

    planned = args.model_dump(exclude_defaults=True) | {"project": project.name}
    summary = f"Read “{args.title}” in {project.name}"
    return Plan(summary, Local(read), planned, targets=(_resource(project.name, args.title),))


@tool(WORKSPACE, Kind.WRITE, writes_documents=True)
async def docs_write(caller: Caller, args: Writing) -> Plan:
    """Create a document, or replace the whole text of one. Earlier versions are kept."""
    project = await access_project(caller, args.project, Level.EDIT)
    author, mark = caller.authorship()

    def apply(tx: Transaction) -> Result:
        number = documents.save(
            tx,
            project.name,
            args.title,
            args.content,
            author=author,
            mark=mark,
            saved_by=caller.access.person.id,
        )
        text = f"Saved “{args.title}” in {project.name} as version {number}."
        return Result(text, unless_echoed(args.project, project), before={"version": number - 1})

    def latest(tx: Transaction) -> Version | None:
        document = documents.titled(tx, project.name, args.title)
        return documents.version(tx, document, document.latest) if document else None

    target = _resource(project.name, args.title)
    old = None if caller.access.ruled(Effect.NEVER, ANY_READ, target) else await caller.services.db.read(latest)
    return Plan(
        f"Write the document “{args.title}” in {project.name}",
        Local(apply),
        args.model_dump() | {"project": project.name},
        summary_sources=frozenset([_source(caller, project.name, old)] if old else []),
        changes=partial(text_changes, old.content, args.content) if old else str,
        targets=(target,),
        reaches=project.readers,
        topic=args.title,
    )


def _resource(project: str, title: str) -> Resource:
    return resource("doc", f"{project}/{title}")


def _source(caller: Caller, project: str, version: Version) -> Source:
    label = f"“{clip(version.title, 60)}” in {project}"
    mark = caller.mark_of(version.author, version.mark)
    return Source("doc", _resource(project, version.title).value, label, mark)


def _excerpt(content: str, query: str) -> str:
    stems = tuple(word[:5] for word in documents.words(query))
    text = content.split()
    hits = (at for at, word in enumerate(text) if any(each.startswith(stems) for each in documents.words(word)))
    start = max(next(hits, 0) - EXCERPT_WORDS // 4, 0) if stems else 0
    end = start + EXCERPT_WORDS
    return clip(f"{'…' if start else ''}{' '.join(text[start:end])}{'…' if end < len(text) else ''}", 400)
