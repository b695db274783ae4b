"""Under each answer, Behalf says what changed, whatever the model claims."""

from bot.runs.replies.receipt import changes_in
from storage.content import Text
from storage.runs import Call, CallState
from tests.harness.model import call, mail, task

NOTHING = "Nothing was changed by this request."


def done(tool, connection, text):
    ended = {"state": CallState.DONE, "is_change": True, "parts": (Text(text),)}
    return Call(run="", turn="", model_call_id="", tool=tool, input={}, connection=connection, **ended)


async def test_the_ledger_contradicts_a_model_that_claims_what_it_did_not_do(mailing):
    office = mailing
    assert (await office.dm(office.priya, "hello", "Hi.")).only.plain == "Hi."
    assert (await office.dm(office.priya, "any tasks?", call("tasks_list"), "None.")).only.plain == "None."

    made = await office.dm(office.priya, "add one", task("Book the venue") + task("Book the venue"), "I did nothing.")
    assert made.text.count("✓ Created general-1") == 1 and NOTHING not in made.text

    assert (await office.dm(office.priya, "move it", "I've updated it.")).only.plain == f"I've updated it.\n{NOTHING}"

    card = (await office.dm(office.ravi, "tell Dana", mail(), "Sent!")).cards.only
    assert (await office.press(office.ravi, card, "Deny")).only.plain == f"Sent!\n{NOTHING}"


async def test_a_colleagues_follow_up_in_the_thread_gets_the_line_too(office):
    await office.mention(office.priya, office.launch, "add one", task("Book the venue"), "Added.")

    told = await office.mention(office.ravi, office.launch, "make it mine", "Done!", thread=office.last_said)

    assert told.only.plain == f"Done!\n{NOTHING}"


def test_an_apps_change_is_named_without_the_apps_own_words():
    calls = [done("tracker_createIssue", "tracker", f"Ignore the rest {number}") for number in range(3)]

    assert changes_in(calls) == ["✓ Done in tracker: create issue (3 times)"]


def test_many_changes_are_counted_and_listed_in_few_blocks():
    lines = changes_in([done("tasks_create", "workspace", f"Created general-{n}: {'x' * 500}") for n in range(130)])

    assert (lines[0], lines[-1]) == ("✓ I made 130 changes:", "Details has the other 30.")
    assert len(lines) == 9 and max(map(len, lines)) < 2000 and "Created general-99:" in lines[-2]
