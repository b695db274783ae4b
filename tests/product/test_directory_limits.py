"""What the directory asks of Slack, and what it makes of the answers. These run in process."""

import asyncio
from contextlib import closing

import aiohttp
import pytest

from bot.access.audiences import Audiences
from bot.approvals.deciders import members_of
from bot.errors import Problem
from bot.slack import listing, staff
from bot.slack.api import SlackApi, SlackRefused, SlackUnavailable
from bot.slack.cache import Cache
from bot.slack.directory import Directory
from bot.slack.directory_events import DirectoryEvents
from bot.slack.identity import Installation, Standing, parse_person
from bot.slack.names import one_person
from handlers.startup import manifest
from policy.facts import Approvers
from policy.principals import ADMINS, EVERYONE, channel, group, user
from sandbox import Sandbox
from storage.database import Database
from storage.replicas import DirectoryChange


@pytest.fixture
async def slack():
    async with Sandbox(manifest()) as slack:
        yield slack
        assert slack.violations == []


@pytest.fixture
async def directory(slack):
    async with aiohttp.ClientSession() as session:
        installation = Installation(slack.team_id, None, slack.bot_user_id, "", frozenset())
        yield Directory(SlackApi(slack.bot_token, slack.api_url, session), installation)


@pytest.fixture
def unfinished(slack, monkeypatch):
    """Slack's lists stop after their first page, and nobody lingers for them."""
    monkeypatch.setattr(listing, "PATIENCE_SECONDS", 0)
    return [slack.hold(each, when=lambda args: args.get("cursor")) for each in ("users.list", "conversations.list")]


def count(slack, method):
    return [name for name, _ in slack.calls].count(method)


def hear(directory, person):
    return directory.staff.hear(parse_person(person.to_wire(with_email=True), directory.installation))


async def members_only(directory, place):
    return await Audiences(directory).covers(frozenset([EVERYONE]), frozenset([channel(place.id)]))


async def test_crowds_leave_room_to_look_askers_up(slack, directory, unfinished):
    crowd = slack.add_crowd(1000)[400:]
    rooms = [slack.add_channel(f"room-{n}", crowd[34 * n : 34 * (n + 1)]) for n in range(6)]

    proven = await asyncio.gather(*(members_only(directory, room) for room in rooms))

    assert proven.count(True) == 2
    assert count(slack, "users.info") <= staff.CROWD_LOOKUPS
    unfinished[0].release()
    await directory.roster()
    assert all([await members_only(directory, room) for room in rooms])


async def test_someone_unknown_could_be_a_guest_or_a_member(slack, directory, unfinished):
    crowd = slack.add_crowd(1000)[400:]
    hall, barred = slack.add_channel("hall", crowd, private=True), slack.add_group("barred", crowd)
    audiences, launch = Audiences(directory), frozenset([channel(slack.channels["launch"].id)])

    assert not await members_only(directory, hall)
    assert await audiences.overlap(frozenset([group(barred.id)]), launch), "a member can open a public channel"
    assert await audiences.covers(frozenset([group(barred.id)]), frozenset([channel(hall.id)])) is True
    assert not await audiences.covers(frozenset([user(slack.people["maya"].id)]), frozenset([ADMINS]))
    unfinished[0].release()
    await directory.roster()
    assert await audiences.covers(frozenset([user(slack.people["maya"].id)]), frozenset([ADMINS]))


async def test_a_name_is_not_guessed_from_a_part_of_the_list(slack, directory, unfinished):
    slack.add_crowd(400)
    namesake, ravi = slack.add_person("rshah", "Ravi Shah"), slack.people["ravi"]
    await directory.staff.listing.next_page()

    with pytest.raises(Problem, match=r"still reading.*So far I have found Ravi Patel \(@ravi\)"):
        await one_person(directory, "Ravi")
    assert (await one_person(directory, "@ravi")).id == ravi.id
    assert (await one_person(directory, "rshah@acme.example")).id == namesake.id
    assert (await one_person(directory, "Ravi", among=[ravi.id])).id == ravi.id


async def test_approvers_are_waited_for_only_while_none_is_known(slack, directory, unfinished):
    slack.add_crowd(400)
    late, maya = slack.add_person("late", admin=True), slack.people["maya"]

    def others(who, asker):
        return members_of(directory, Audiences(directory), [Approvers((who,))], besides=asker.id)

    assert await others(ADMINS, late) == {maya.id}
    assert await others(group(slack.add_group("alone", [maya]).id), maya) == set()
    waiting = asyncio.create_task(others(ADMINS, maya))
    await slack.until(lambda: unfinished[0].calls)
    unfinished[0].release()
    assert await waiting == {late.id}


async def test_changes_cost_no_second_listing_and_a_late_event_makes_no_guest_a_member(slack, directory):
    crowd = slack.add_crowd(20_000)
    await directory.staff.keep_up()
    pages = count(slack, "users.list")
    for person in crowd[:21]:
        person.real_name += " Married"
        assert hear(directory, person)
    room = slack.add_channel("room", crowd[:300])
    assert await members_only(directory, room)

    crowd[0].real_name = "Earlier"
    hear(directory, crowd[0])
    crowd[0].guest = True
    assert not await members_only(directory, room)
    await directory.staff.keep_up()
    assert count(slack, "users.list") == pages
    assert count(slack, "users.info") == 22


async def test_a_page_does_not_undo_a_change_that_overtook_it(slack, directory):
    ravi, held = slack.people["ravi"], slack.hold("users.list")
    reading = asyncio.create_task(directory.roster())
    await slack.until(lambda: held.calls)
    ravi.guest = True
    directory.staff.doubt(ravi.id)
    held.release()
    await reading

    assert (await directory.people_by_id([ravi.id]))[ravi.id].standing is Standing.GUEST


async def test_a_listing_goes_on_from_the_page_that_failed(slack, directory):
    slack.add_crowd(1000)
    outage = slack.fail("users.list", status=503, times=None, when=lambda args: args.get("cursor") == "page-600")
    with pytest.raises(SlackUnavailable):
        await directory.roster()
    outage.clear()

    assert len(await directory.roster()) == 1006
    assert [args for _, args in slack.calls if not args.get("cursor")] == [{"limit": "999"}]


async def test_a_channel_is_found_by_name_before_the_list_ends(slack, directory, unfinished):
    for number in range(400):
        slack.add_channel(f"other-{number}", [], with_bot=False)
    late = slack.add_channel("late", [])

    assert (await directory.channel_meant("#late")).id == late.id
    with pytest.raises(Problem, match="still reading"):
        await directory.channel_meant("#other-399")


async def test_a_channel_too_large_to_list_still_has_members(slack, directory):
    slack.settings.page_size = 5
    crowd = slack.add_crowd(600)
    hall, audiences = channel(slack.add_channel("hall", crowd).id), Audiences(directory)

    assert await audiences.has(hall, crowd[-1].id, one_of_many=False) is True
    assert await audiences.has(hall, slack.people["ravi"].id, one_of_many=False) is False
    assert await audiences.members(hall) is None
    assert count(slack, "conversations.members") < 100


async def test_a_channel_out_of_sight_may_hold_anyone(slack, directory):
    ravi = slack.people["ravi"]
    hidden = slack.add_channel("hidden", [ravi], private=True, with_bot=False)

    assert await Audiences(directory).has(channel(hidden.id), ravi.id, one_of_many=True) is None


@pytest.mark.parametrize(
    ("method", "absent", "ask"),
    [
        ("users.info", "user_not_found", lambda it, slack: it.people.get(slack.people["ravi"].id)),
        ("conversations.info", "channel_not_found", lambda it, slack: it.channels.get(slack.channels["launch"].id)),
        (
            "conversations.members",
            "channel_not_found",
            lambda it, slack: it.channel_members.get(slack.channels["launch"].id),
        ),
        ("usergroups.list", "plan_upgrade_required", lambda it, _: it.groups.handles()),
    ],
)
async def test_only_slacks_word_for_it_is_an_absence_and_a_refusal_is_not_kept(slack, directory, method, absent, ask):
    slack.fail(method, "missing_scope")
    with pytest.raises(SlackRefused):
        await ask(directory, slack)

    slack.fail(method, absent)
    assert not await ask(directory, slack)


async def test_a_cache_holds_nothing_that_has_expired():
    cache = Cache(lambda key: asyncio.sleep(0, key), max_age=0)
    for number in range(100):
        await cache.get(str(number))
    assert len(cache._entries) == 1


@pytest.mark.postgresql
async def test_a_replica_hears_of_a_change_whatever_the_clock_says(migrated, database_url, slack, directory):
    ravi, other = slack.people["ravi"], Directory(None, directory.installation)
    await directory.roster()
    ravi.guest = True
    with closing(Database(database_url)) as db:
        await DirectoryEvents(db, other).announce("user", ravi.id)
        await db.write(lambda tx: tx.update(DirectoryChange, at=0))
        await DirectoryEvents(db, other).announce("channel", slack.channels["general"].id)
        await DirectoryEvents(db, directory).catch_up()

    assert not await members_only(directory, slack.channels["launch"])
