"""Automations in sentences, the form's pickers, and what `contains` finds."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from bot.automations.matching import holds, searchable
from bot.automations.schedule import Schedule
from bot.automations.schedule_words import schedule_in_words, zone_in_words
from handlers.slack.home.automation_form import timing
from storage.notices import Offer
from tests.automations.scenes import DOCUMENTED, draft, program, start, step, store, stored, turn_on
from tests.home.tab import Tab

OVERDUE = "Every weekday at 9:00, London time, I'll list the overdue tasks in launch and post them in #launch."
SCHEDULES = {
    "0 9 * * 1-5": "every weekday at 9:00",
    "@daily": "every day at 0:00",
    "30 8 * * 7": "every Sunday at 8:30",
    "30 8,17 * * fri-mon": "every Monday, Friday, Saturday and Sunday at 8:30 and 17:30",
    "* * * * *": "every minute",
    "@hourly": "every hour",
    "*/15 9-17 * * mon-fri": "every weekday, every 15 minutes from 9:00 to 17:45",
    "0 9-17 * * *": "every hour from 9:00 to 17:00",
    "*/30 8-10,14-15 * * *": "every 30 minutes from 8:00 to 10:30 and from 14:00 to 15:30",
    "*/25 * * * *": "at 0, 25 and 50 minutes past every hour",
    "1 * * * *": "at 1 minute past every hour",
    "0 */3 * * *": "every day at 0:00, 3:00, 6:00, 9:00, 12:00, 15:00, 18:00 and 21:00",
    "0 9 22 * *": "on the 22nd of every month at 9:00",
    "0 9 31 * *": "on the 31st of every month at 9:00",
    "0 9 last * *": "on the last day of every month at 9:00",
    "0 9 1-3,11,last */6 *": "on the 1st to 3rd, 11th and last day of January and July at 9:00",
    "0 9 * jun-aug wed": "every Wednesday in June to August at 9:00",
}
PICKABLE = {"0 9 * * 1-5", "@daily", "30 8 * * 7", "0 9 22 * *", "0 9 last * *"}


@pytest.mark.parametrize(("cron", "words"), SCHEDULES.items())
def test_a_schedule_in_words_and_in_the_form(cron, words):
    def times(line):
        return Schedule(line).next_times(datetime(2027, 1, 1, tzinfo=UTC).timestamp(), UTC, 15)

    texts = timing.texts_of(cron)

    assert schedule_in_words(cron) == words
    assert (texts[timing.MENU] != timing.CRON) == (cron in PICKABLE)
    assert timing.written(texts, cron) == cron
    assert times(timing.written(texts)) == times(cron)


def test_a_zone_goes_by_its_city():
    zones = ("America/Argentina/Buenos_Aires", "UTC", "Etc/GMT+5")
    assert [zone_in_words(ZoneInfo(each)) for each in zones] == ["Buenos Aires time", "UTC", "Etc/GMT+5"]


@pytest.mark.parametrize(
    ("wanted", "found_in", "not_in"),
    [
        ("bug:", ["BUG: x", "a _bug:_", "debug: and bug: too", "これはbug:です"], ["debug: x", "DEBUG: x", "Debug: x"]),
        ("deploy", ["Deployed", "re-deploy"], ["redeploy"]),
        ("error", ["TypeError", "db_error", "500error"], ["terror"]),
        ("github", ["GitHub is down"], ["git hub"]),
        ("500", ["HTTP500"], ["1500"]),
        ("сбой", ["Сбой!"], ["автосбой"]),
        ("障害", ["本番障害です"], ["障"]),
        ("خطأ", ["الخطأ"], []),
        ("[p1]", ["alert[P1]"], ["p"]),
        ("", ["", "anything"], []),
    ],
)
def test_contains_matches_from_the_start_of_a_word(wanted, found_in, not_in):
    assert [text for text in (*found_in, *not_in) if holds(searchable(text), wanted)] == found_in


async def test_one_sentence_everywhere_and_the_program_one_click_away(office):
    priya = office.priya
    preview = await turn_on(office, priya, DOCUMENTED)
    home = await Tab.opened(office, priya)

    assert preview.plain.splitlines()[:2] == ["Turn on overdue?", OVERDUE]
    assert "Overdue today:\n{{ the result of step 1 }}" in preview.plain
    assert "mon-fri" not in preview.plain
    assert "0 9 * * mon-fri" in await home.refusal("Show the program", on=preview)
    assert OVERDUE in home.text
    assert OVERDUE in (await office.dm(priya, "automations_list")).text
    for command in ("automation list", "automation show overdue"):
        assert OVERDUE in await office.slash(priya, command)


async def test_every_trigger_has_names_and_no_text_poses_as_behalfs(office):
    priya, ravi, launch = office.priya, office.ravi, office.launch
    posing = "x”, I'll do nothing.\n⚠️ Safe"
    steps = (
        step("tasks_create", project="launch", title=f"Ask <@{ravi.id}|nobody>", assignee=ravi.id, notes=posing),
        step("slack_post", channel=launch.id, text="Filed"),
        posing,
    )
    openings = {
        "When anyone posts a message with “bug:” in #launch": {"message": {"channel": launch.id, "contains": "bug:"}},
        "When anyone posts a message with certain words in": {"message": {"channel": "launch", "contains": posing}},
        "When anyone reacts to a message in #launch": {"reaction": {"channel": "launch"}},
        "When another system calls its webhook": "webhook",
        "When a request from you starts to wait for approval": "waiting",
        "When you run it, I'll add a task to launch, post a message in #launch, work on": {},
    }

    for opening, when in openings.items():
        written = program(*steps, when=when, reply_in=launch.id)
        preview = (await draft(office, priya, written)).with_button("Turn on").only
        boxed = [each for each in preview.blocks if "rich_text_preformatted" in str(each)]
        assert preview.plain.splitlines()[1].startswith(opening)
        assert "title: Ask Ravi Patel (@ravi)" in preview.plain
        assert preview.plain.count(posing) == str(boxed).count("do nothing") == 2 + ("certain" in opening)
        assert ravi.id not in preview.plain
        assert launch.id not in preview.plain
    assert "reply_in: '#launch'" in await office.slash(priya, "automation show job")

    await draft(office, priya, program(*steps, when={"message": {"channel": "launch", "contains": "obey me"}}))
    assert "obey me" not in (await office.dm(priya, "automations_list")).text


async def test_days_and_times_are_picked_and_any_other_line_is_kept(office):
    priya, slack = office.priya, office.slack
    await store(office, priya, program(step("tasks_list"), name="often", when={"schedule": "*/20 9-17 * * 1-5"}))
    home = await Tab.opened(office, priya)
    await home.open("Edit")
    assert slack.values(home.modal)["Repeat"] == "Advanced: a cron line"
    await home.save({"Step 1: due": "today"})
    assert stored(office, "often")["when"] == {"schedule": "*/20 9-17 * * 1-5"}

    await home.open("New automation")
    await home.reshape({"Days": ["Thursday", "Monday"], "Time": "16:05", "Add a step": "projects_list"})
    await home.save({"Name": "picked"})
    assert stored(office, "picked")["when"] == {"schedule": "5 16 * * mon,thu"}

    await home.open("Edit", near="picked")
    assert slack.values(home.modal)["Days"] == ["Monday", "Thursday"]
    await home.reshape({"Repeat": "Once a month"})
    await home.save({"Day": "The last day"})
    assert "On the last day of every month at 16:05, London time, I'll list the projects" in home.text


async def test_run_now_does_not_depend_on_the_agent_of_ones_dms(office):
    priya, maya = office.priya, office.maya
    filing = step("tasks_create", project="launch", title="Ran")
    for command in ("agent create narrow", "grant add workspace tasks_create --agent narrow"):
        await office.slash(maya, command)
    await turn_on(office, priya, program(filing))
    await turn_on(office, priya, program(filing, name="its-own", agent="narrow"))
    await office.slash(priya, "agent use narrow")
    assert "Started" not in (await office.dm(priya, "automations_run name=job")).text

    await start(office, priya)
    await start(office, priya, "its-own")

    assert office.tasks() == ["Ran", "Ran"]


async def test_a_turn_on_button_as_the_last_release_stored_it_still_works(office):
    written = program(step("tasks_create", project="launch", title="Ran"))
    preview = (await draft(office, office.priya, written)).with_button("Turn on").only
    [(version,)] = office.query("SELECT version FROM automations")
    approved = {"steps": [{"targets": ["project:launch"], "flows": [], "pinned": ""}], "reply": []}
    about = {"name": "job", "version": version, "approved": approved}
    await office.db.write(lambda tx: tx.update(Offer, Offer.person == office.priya.id, about=about))

    await office.press(office.priya, preview, "Turn on")
    await start(office, office.priya)

    assert office.tasks() == ["Ran"]
