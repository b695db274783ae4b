"""What people have asked the admins for."""

from bot.admin.grant_requests import ANSWERED, GrantRequests
from bot.errors import Problem
from bot.slack import blocks
from bot.slack.blocks import Block
from bot.slack.identity import moment
from handlers.slack.home import lists
from handlers.slack.home.section import Section, joined
from handlers.slack.home.visit import Visit
from storage.notices import GrantRequest, open_grant_requests

NONE_YET = "Nobody is waiting. Whoever is refused a tool can press Ask an admin."

section = Section(position=20, for_admins=True)


@section.summary
async def count(visit: Visit) -> list[Block]:
    waiting = len(await visit.read(open_grant_requests))
    return listing.row("Tools that people have asked for", f"⚠ {waiting:,} to answer" if waiting else "None to answer")


@section.page("Requests for access")
async def listing(visit: Visit, requests: GrantRequests) -> list[Block]:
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

    return await lists.listed(visit, await visit.read(open_grant_requests), row, words=words, empty=NONE_YET)


@section.action
async def grant(visit: Visit, request_id: str, requests: GrantRequests) -> str:
    return await _answer(visit, requests, request_id, granted=True)


@section.action
async def decline(visit: Visit, request_id: str, requests: GrantRequests) -> str:
    return await _answer(visit, requests, request_id, granted=False)


async def _answer(visit: Visit, requests: GrantRequests, request_id: str, *, granted: bool) -> str:
    request = next((each for each in await visit.read(open_grant_requests) if each.id == request_id), None)
    if request is None:
        raise Problem(ANSWERED)
    return await visit.commit(await requests.answer(visit.actor, request, granted=granted))
