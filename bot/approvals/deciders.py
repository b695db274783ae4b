"""Who may decide a card, and who may be shown it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from bot.access.access import Access, People
from bot.access.audiences import Audiences
from bot.access.policies import Policy
from bot.errors import NoAccess, Problem
from bot.slack.directory import Directory
from bot.slack.identity import Standing
from bot.slack.names import name_of
from bot.wording import listed
from policy import principals
from policy.facts import Approvers
from policy.principals import ADMINS, EVERYONE, Who
from policy.sources import Source
from storage.approvals import Card
from storage.policies import approvers_from

DMS_AT_MOST = 20


class NobodyCouldApprove(Problem):
    def __init__(self) -> None:
        super().__init__("This needs a second person's approval, and there is nobody who could give it. Tell an admin.")


@dataclass(frozen=True)
class Route:
    """Who gets a copy of a card, and when."""

    required: Sequence[Approvers] = ()
    approvers: str = ""
    now: list[Who] = field(default_factory=list)
    once_agreed: list[Who] = field(default_factory=list)
    is_agreed: bool = False
    """A service agent cannot agree to sending copies, so that counts as agreed from the start."""


async def route(access: Access, required: Sequence[Approvers], shown: Collection[Source], *, widens: bool) -> Route:
    """Raises `NobodyCouldApprove`."""
    second_person = any(each.second_person for each in required)
    # Only the asker can agree to a wider audience, so others get the card only if a second person is required.
    if not required or (widens and not second_person):
        return Route()
    others = sorted(await members_of(access.directory, access.audiences, required, besides=access.person.id))
    if not others:
        if second_person:
            raise NobodyCouldApprove
        return Route()

    is_service = access.person.standing is Standing.SERVICE

    async def may_see(recipient: Who) -> bool:
        if is_service and principals.split(recipient)[0] == "user":
            return True
        return not widens and await access.may_show(shown, frozenset([recipient]))

    channel = await _channel_of(access.directory, required)
    names = await in_words(access.directory, required)
    if channel and await may_see(channel):
        return Route(required, names, now=[channel], is_agreed=is_service)
    if channel and len(others) > DMS_AT_MOST:
        return Route(required, names, [], [] if is_service else [channel], is_service)
    # A group can grow too large for DMs. Those who get no DM find the card in App Home.
    people = [principals.user(each) for each in others[:DMS_AT_MOST]]
    now = [each for each in people if await may_see(each)]
    later = [channel] if channel else [each for each in people if each not in now]
    return Route(required, names, now, [] if is_service else later, is_service)


async def members_of(
    directory: Directory, audiences: Audiences, required: Sequence[Approvers], *, besides: str = ""
) -> set[str]:
    """The full members whom every rule admits. Just after a start this may be only some, but it waits for one."""
    listing = directory.staff.listing
    while True:
        was_whole = listing.is_whole
        admitted = [await _admitted(directory, audiences, rule) for rule in required]
        found = set.intersection(*(members for members, _ in admitted)) - {besides}
        if found or was_whole or all(are_all for _, are_all in admitted):
            return found
        await listing.next_page()


async def in_words(directory: Directory, required: Sequence[Approvers]) -> str:
    async def name(who: Who) -> str:
        return "any member" if who == EVERYONE else await name_of(directory, who)

    return ", who is also ".join([listed([await name(who) for who in rule.who], "or") for rule in required])


async def may_decide(people: People, person: str, asker: str, required: Sequence[Approvers], policy: Policy) -> bool:
    """Whether this person may decide the asker's card. An approver's standing is checked afresh with Slack."""
    if person == asker:
        return not any(each.second_person for each in required)
    try:
        return bool(required) and await is_approver(await people.access(person, fresh=True, policy=policy), required)
    except NoAccess:
        return False


async def is_approver(access: Access, required: Sequence[Approvers]) -> bool:
    for rule in required:
        if not any([await access.is_in(who) for who in rule.who]):
            return False
    return bool(required) and access.person.is_member


async def is_for(access: Access, card: Card) -> bool:
    """Whether someone other than the asker may see this card, and decide it."""
    if not await is_approver(access, [approvers_from(each) for each in card.required]):
        return False
    return card.agreed or (not card.widens_audience and await access.may_be_shown(card.sources))


async def _channel_of(directory: Directory, required: Sequence[Approvers]) -> Who | None:
    """The approvals channel, unless it has been archived or shared outside, or Behalf has left it."""
    for slack_id in filter(None, (each.channel for each in required)):
        channel = await directory.channels.get(slack_id)
        if channel and channel.has_behalf and not (channel.is_closed or channel.is_shared_outside):
            return principals.channel(slack_id)
    return None


async def _admitted(directory: Directory, audiences: Audiences, rule: Approvers) -> tuple[set[str], bool]:
    """The full members whom the rule is so far known to admit, and whether there can be no others."""
    staff = directory.staff
    named: set[str] = set()
    for who in rule.who:
        kind, slack_id = principals.split(who)
        if who in (EVERYONE, ADMINS):
            named.update(await staff.so_far() if who == EVERYONE else await staff.admins())
        else:
            named.update([slack_id] if kind == "user" else await audiences.members(who) or ())
    people = await staff.by_id(named)
    are_all = len(people) == len(named) and EVERYONE not in rule.who and ADMINS not in rule.who
    return {each.id for each in people.values() if each.is_member}, are_all
