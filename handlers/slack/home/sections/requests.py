"""What people have asked the admins for."""

from bot.admin.grant_requests import ANSWERED, GrantRequests
from bot.errors import Problem
from bot.slack import blocks
from bot.slack.blocks import Block
from bot.slack.identity import moment
from handlers.slack.home import lists
from handlers.slack.home.section import Section, joined
from handlers.slack.home.visit import Visit
from storage.database import Database
from storage.notices import GrantRequest

NONE_YET = "Nobody is waiting. Whoever is refused a tool can press Ask an admin."

section = Section(for_admins=True)


@section.at_a_glance
async def count(visit: Visit, db: Database) -> list[Block]:
    waiting = len(await _waiting(visit, db))
    return listing.row(f"⚠ {waiting:,} to answer" if waiting else "None to answer")


@section.page("Requests for access")
async def listing(visit: Visit, db: Database, requests: GrantRequests) -> list[Block]:
    people = await visit.directory.staff.so_far()

    async def row(request: GrantRequest) -> list[Block]:
        obstacle = await requests.obstacle(request)
        remark = obstacle or requests.warning(visit.access, request)
        buttons = [] if obstacle else [grant.button("Grant", request.id, style="primary")]
        return [
            *blocks.row(
                await requests.described(request), joined(moment(request.asked_at, visit.access.person), remark)
            ),
            *blocks.actions(*buttons, decline.button("Decline", request.id)),
        ]

    def words(request: GrantRequest) -> str:
        return f"{people.get(request.person, '')} {request.tool} {request.agent}"

    return await lists.listed(visit, await _waiting(visit, db), row, words=words, empty=NONE_YET)


@section.action
async def grant(visit: Visit, request_id: str, db: Database, requests: GrantRequests) -> str:
    return await _answer(visit, db, requests, request_id, granted=True)


@section.action
async def decline(visit: Visit, request_id: str, db: Database, requests: GrantRequests) -> str:
    return await _answer(visit, db, requests, request_id, granted=False)


async def _answer(visit: Visit, db: Database, requests: GrantRequests, request_id: str, *, granted: bool) -> str:
    request = await db.read(lambda tx: tx.get(GrantRequest, request_id))
    if request is None:
        raise Problem(ANSWERED)
    return await visit.commit(await requests.answer(visit.actor, request, granted=granted))


async def _waiting(visit: Visit, db: Database) -> list[GrantRequest]:
    return await db.read(lambda tx: tx.all(GrantRequest, order_by=[GrantRequest.id]))
