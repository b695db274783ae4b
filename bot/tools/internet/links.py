"""Whether an address is a link within a site that the asker named. A model can choose one, but put nothing in it."""

import re
from collections.abc import Iterator
from contextlib import suppress

import httpx2
import sqlalchemy as sa

from bot.errors import Problem
from bot.reading.transcripts import holds_transcript
from bot.tools.internet.addresses import addresses_typed, web_address
from bot.tools.tool import Caller
from storage.attachments import Attachment
from storage.content import Excerpt, sources_of
from storage.runs import Call, CallState, RequestKind, Run
from storage.transaction import Transaction

REQUESTS_COMPARED = 20
PAGES_COMPARED = 50
HEADING = "From "
"""A page's result opens with this, and the address from which it finally came."""

_ADDRESS = re.compile(r"(\]\(<?)?(https?://(?:[^\s<>\"`()\[\]]|\([^\s()]*\)|\[[^\s\[\]]*\])+)", re.IGNORECASE)
_ENDS_A_SENTENCE = ".,;:!?"


async def is_link(caller: Caller, url: httpx2.URL) -> bool:
    """Whether a page of the address's own site holds it whole, and the asker named that site in this conversation."""
    run, in_context = caller.run, caller.situation.sources
    if run is None or not any(each.kind == "site" for each in in_context):
        return False

    def look(tx: Transaction) -> bool:
        theirs = (Run.conversation == run.conversation, Run.principal == run.principal, Run.id < run.id)
        runs = [run, *tx.all(Run, *theirs, order_by=[Run.id.desc()], limit=REQUESTS_COMPARED)]
        said = (each.own_words for each in runs if each.kind is not RequestKind.TRANSCRIPT)
        typed = (address for words in said if not holds_transcript(words) for address in addresses_typed(words))
        if _site(url) not in map(_site, typed):
            return False
        # Only a finished fetch counts, since an error can quote the model's own input.
        fetched = sa.and_(Call.tool == caller.tool.name, Call.state == CallState.DONE)
        of_these_runs = Call.run.in_([each for one in runs for each in one.lineage])
        calls = tx.all(Call, of_these_runs, fetched, order_by=[Call.id.desc()], limit=PAGES_COMPARED)
        return any(_links_to(url, tx, call) for call in calls if sources_of(call.parts) <= in_context)

    return await caller.services.db.read(look)


def links_in(page: str) -> Iterator[httpx2.URL]:
    """Each address is taken whole, so neither its beginning nor another address inside it is a link."""
    for opening, address in dict.fromkeys(_ADDRESS.findall(page)):
        with suppress(Problem):
            yield web_address(address if opening else address.rstrip(_ENDS_A_SENTENCE))


def _links_to(url: httpx2.URL, tx: Transaction, call: Call) -> bool:
    result = call.result
    if long := next((part for part in call.parts if isinstance(part, Excerpt)), None):
        # A file that a tool made could have been given the same name.
        kept = tx.first(Attachment, Attachment.name == long.name, Attachment.run == call.run, order_by=[Attachment.id])
        result = kept.text if kept else ""
    heading, _, page = result.partition("\n\n")
    if not heading.startswith(HEADING) or [_origin(each) for each in links_in(heading)] != [_origin(url)]:
        return False
    if call.input.get("start"):
        # The model chose where the text begins, which may be in the middle of an address.
        page = re.sub(r"^\S+", "", page)
    return any((_origin(each), each.raw_path) == (_origin(url), url.raw_path) for each in links_in(page))


def _origin(url: httpx2.URL) -> tuple[str, str, int | None]:
    return url.scheme, url.host, url.port


def _site(url: httpx2.URL) -> tuple[str, int | None]:
    """People leave out `www.`, and sites redirect to it."""
    return url.host.removeprefix("www."), url.port
