"""`explain` shows the path through the table, and tells nothing of what projects hold."""

from tests.harness.model import call, task


async def test_it_answers_as_people_type_and_changes_nothing(office):
    maya, priya = office.maya, office.priya
    for words in ("never any email:*@rival.example", "ask write channel:#launch for @design", "never any file:/srv/hr"):
        await office.slash(maya, f"rule add {words}")
    await office.slash(maya, "grant add slack slack_post")
    await office.slash(maya, "grant add web")
    await office.slash(maya, "approvers set @ravi --not-requester --rule 2")
    tables = ("runs", "calls", "records", "approvals", "tasks", "policy_state")
    stored = [office.query(f"SELECT count(*) FROM {table}") for table in tables]

    told = await office.slash(priya, 'explain slack_post channel=#launch text="a b=c"')
    assert told.startswith("Asks for approval: slack_post for Priya Nair (@priya), in a DM, with the agent default.")
    assert [line.split(". ")[1].rstrip(".") for line in told.splitlines()[1:11]] == [
        *["Passed"] * 5,
        "Matched",
        *["Not reached"] * 4,
    ]
    assert "ask write channel:#launch for @design (rule 2)" in told
    assert told.endswith("The card is decided by Ravi Patel (@ravi), and never the person who asks.")

    answers = {
        "tasks_delete": ["Asks", "5. Matched", "by the person who asks.", "task is missing"],
        "in mention tasks_delete": ["Is refused", "can't ask for approval here", "In a DM it asks"],
        "in voice in #launch docs_write project=hr": ["Is refused", "by voice in #launch", "2. Matched"],
        "email_send to=bo@rival.example": ["Is refused", "4. Matched", "(rule 1)", "subject is missing"],
        "email_send to=bo@press.example": ["Asks", "5. Matched"],
        "tracker_create_note path=/srv/hr/pay.csv": ["Is refused", "(rule 3)"],
        "tasks_update task=hr-1": ["Runs", "Say what to change"],
        "tasks_create project=nowhere due=never": ["Is refused", "3. Matched"],
        "@priya tasks_create project=hr title=A": ["Runs", "10. Matched", "fresh conversation"],
        "tasks_create project=hr title=A --after colleague": ["Runs"],
        "tasks_create project=hr title=A —after outside": ["Asks", "7. Matched"],
        "web_fetch url=http://127.0.0.1/ --after outside": [
            "Runs",
            "or a link on its site. One that the model made up can ask",
        ],
        "": ["TOOL is missing", "Usage: /behalf explain"],
        "task_delete": ["There is no tool", "Did you mean tasks_delete?"],
        "tasks_delete hr-1": ["Write the input as key=value"],
        "in mentoin tasks_list": ["After", "Did you mean mention?"],
        "tasks_list --after lunch": ["--after takes outside or colleague"],
        "@design tasks_list": ["Name one person"],
    }
    for typed, (start, *parts) in answers.items():
        told = await office.slash(priya, f"explain {typed}")
        assert told.startswith(start), told
        assert [part for part in parts if part not in told] == [], told
        assert "CANARY" not in told
    assert [office.query(f"SELECT count(*) FROM {table}") for table in tables] == stored

    # Ravi is the only approver, so the gate would raise no card for him.
    assert "nobody who could give it" in await office.slash(office.ravi, "explain slack_post channel=launch text=Hi")
    assert "nobody who could give it" in (await office.dm(office.ravi, "slack_post channel=launch text=Hi")).text
    after_outside = await office.dm(priya, "File it", call("tracker_search", query="x"), task("A", "hr"))
    assert "outside content" in after_outside.cards.only.plain

    await office.slash(maya, "agent set mode auto")
    prompts = len(office.model.prompts)
    assert "reviewer would be consulted" in await office.slash(priya, "explain tasks_create project=hr title=A")
    assert len(office.model.prompts) == prompts


async def test_an_admin_explains_for_anyone_and_learns_no_content(office):
    async def for_priya(typed):
        return await office.slash(office.maya, f"explain @priya {typed}")

    await office.slash(office.maya, "rule add ask read project:hr")
    await office.slash(office.priya, "my rule add never write doc:hr/CANARY*")

    assert "Only admins" in await office.slash(office.ravi, "explain @priya tasks_list")
    assert "can't see the channel" in await office.slash(office.ravi, "explain in #leadership tasks_list")
    assert (await office.slash(office.priya, "explain docs_search query=CANARY")).startswith("Asks")
    for typed, there, absent in [
        ("docs_search query={}", "CANARY", "nothing"),
        ("docs_search project=hr query={}", "CANARY", "nothing"),
        ("tasks_list status={}", "open", "done"),
        ("docs_read project=hr title={}", "Pay", "Nothing"),
        ("tasks_delete task={}", "hr-1", "hr-99"),
        ("tasks_update task={} due=someday", "hr-1", "hr-99"),
    ]:
        told = await for_priya(typed.format(there))
        assert told == await for_priya(typed.format(absent))
        assert "CANARY" not in told
    assert "what the search finds may also apply" in await for_priya("docs_search query=CANARY")
    assert "4. Matched. A rule of their own forbids this.\n" in await for_priya("docs_write project=hr title=CANARY2")
    await office.slash(office.maya, "grant add slack slack_post")
    await office.slash(office.priya, "my rule add never write channel:#launch")
    assert "4. Matched. A rule of their own forbids this.\n" in await for_priya("slack_post channel=launch text=Hi")

    await office.slash(office.maya, "grant add slack slack_post")
    await office.slash(office.priya, "my rule add never write channel:#launch")
    assert "4. Matched. A rule of their own forbids this.\n" in await for_priya("slack_post channel=#launch text=Hi")

    lacking = await office.slash(office.maya, "explain @ravi tasks_create project=hr title=A")
    assert "3. Matched" in lacking
    assert lacking == await office.slash(office.maya, "explain @ravi tasks_create project=nowhere title=A")

    by_operator = await office.behalf.run("admin", "explain", "@gus", "email_send", "subject=Two words")
    assert "1. Matched. No admin has granted them email_send." in by_operator.output
    assert "say for whom" in (await office.behalf.run("admin", "explain", "tasks_list")).output
