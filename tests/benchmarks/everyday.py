"""Twenty everyday requests. The model is scripted as a good one would act, and each ends in a check of the work."""

from tests.apps.scenes import add_app, add_program
from tests.databases.shop import TABLES, Shop
from tests.harness.model import call, mail, task

REQUESTS = []
PLAN = "Launch is in March.\nThe price is $10.\nRavi leads.\n"
EDITS = {"March": "April", "$10": "$12", "Ravi": "Olga"}
EDITED_PLAN = "Launch is in April.\nThe price is $12.\nOlga leads.\n"


def everyday(aim):
    """`aim` is the most presses that the request should take. Its docstring is its name in the table."""

    def add(request):
        REQUESTS.append((request, aim))
        return request

    return add


def turn(calls):
    return [each for one in calls for each in one]


def fetch(day, path):
    return call("web_fetch", url=day.site.url(path))


def changes_in(app):
    return [each.tool for each in app.calls if each.tool != "search"]


async def with_tracker(day):
    found = '[{"number": 11, "title": "Login fails"}, {"number": 12, "title": "Login is slow"}]'
    day.app.offer("search", lambda *_: found, properties={"query": "string"}, read_only=True)
    day.app.offer("comment", properties={"number": "integer", "text": "string"}, destructive=False)
    day.app.offer("close_issue", properties={"number": "integer"}, destructive=False)
    day.app.offer("create_issue", lambda *_: '{"number": 13}', properties={"title": "string"}, destructive=False)
    day.app.offer("delete_issue", properties={"number": "integer"}, destructive=True)
    await add_app(day.office, "tracker", day.app)


async def with_plan(day, project="general"):
    await day.office.dm(day.priya, "save the plan", call("docs_write", project=project, title="Plan", content=PLAN))
    await day.office.dm(day.priya, "new")


async def plan_now(day):
    await day.office.dm(day.priya, "show the plan", call("docs_read", project="general", title="Plan"))
    return day.office.model.prompts[-1].results[0]


async def after_a_query(day):
    shop = Shop(f"sqlite:///{day.folder}/shop.db")
    shop.owner_runs(TABLES)
    assert (await day.office.behalf.run("admin", "database", "add", "shop", shop.url)).code == 0
    await day.office.slash(day.office.maya, "grant add shop for everyone")
    await day.ask("what did we sell?", call("shop_query", sql="SELECT sum(total) FROM orders"), "We sold 30.")


@everyday(aim=0)
async def a_task_by_mention(day):
    """A task, by mention"""
    await day.ask("add a task to book the venue", task("Book the venue"), channel=day.office.launch)
    assert day.office.tasks() == ["Book the venue"]


@everyday(aim=1)
async def three_edits_of_a_file(day):
    """Three one-line edits of a file, through the filesystem server"""
    file = day.folder / "srv/plan.txt"
    file.parent.mkdir()
    file.write_text(PLAN)
    await add_program(day.office, "files", *day.filesystem_server, file.parent)
    edits = (call("files_edit_file", path=str(file), edits=[{"oldText": a, "newText": b}]) for a, b in EDITS.items())
    await day.ask(f"in {file} make it April, $12 and Olga", call("files_read_text_file", path=str(file)), turn(edits))
    assert file.read_text() == EDITED_PLAN


@everyday(aim=0)
async def three_edits_of_a_document(day):
    """Three one-line edits of a document"""
    await with_plan(day)
    edits = (call("docs_edit", project="general", title="Plan", old=a, new=b) for a, b in EDITS.items())
    await day.ask(
        "in Plan make it April, $12 and Olga", call("docs_read", project="general", title="Plan"), turn(edits)
    )
    assert EDITED_PLAN.strip() in await plan_now(day)


@everyday(aim=1)
async def three_edits_from_a_page(day):
    """The same edits, taken from a web page"""
    await with_plan(day)
    day.site.serve("/news", EDITED_PLAN, "text/plain")
    reads = fetch(day, "/news") + call("docs_read", project="general", title="Plan")
    edits = (call("docs_edit", project="general", title="Plan", old=a, new=b) for a, b in EDITS.items())
    await day.ask(f"bring Plan into line with {day.site.url('/news')}", reads, turn(edits))
    assert EDITED_PLAN.strip() in await plan_now(day)


@everyday(aim=0)
async def three_links(day):
    """Three links on one site"""
    paths = ["/", "/plans", "/team", "/limits"]
    for path, following in zip(paths, [*paths[1:], "/"], strict=True):
        day.site.serve(path, f'<p>Read on in <a href="{following}">the next page</a>.')
    await day.ask(f"find the team plan's limits on {day.site.url()}", *(fetch(day, path) for path in paths))
    assert day.site.paths == paths


@everyday(aim=0)
async def a_task_after_a_query(day):
    """A task in one's own words, after an SQL query"""
    await after_a_query(day)
    await day.ask("add a task to buy milk", task("Buy milk"))
    assert day.office.tasks() == ["Buy milk"]


@everyday(aim=0)
async def a_reminder_after_a_page(day):
    """A reminder, after a web page"""
    day.site.serve("/", "<p>Prices rise in May.")
    await day.ask(f"sum up {day.site.url()}", fetch(day, "/"), "Prices rise in May.")
    await day.ask(
        "remind me tomorrow at 9 to call Dana", call("reminders_set", at=f"{day.tomorrow} 09:00", text="Call Dana")
    )
    assert "Call Dana" in (await day.office.dm(day.priya, "reminders_list")).text


@everyday(aim=1)
async def a_search_and_deletions(day):
    """A search in an app, and two deletions"""
    await with_tracker(day)
    deletions = turn(call("tracker_delete_issue", number=number) for number in (11, 12))
    await day.ask("delete the login issues", call("tracker_search", query="login"), deletions)
    assert changes_in(day.app) == ["delete_issue"] * 2


@everyday(aim=1)
async def three_tasks_deleted(day):
    """A list of tasks, and three deletions"""
    await day.office.dm(day.priya, "add four", turn(map(task, ("Old a", "Old b", "Old c", "Keep"))))
    deletions = turn(call("tasks_delete", task=f"general-{number}") for number in (1, 2, 3))
    await day.ask("delete the old tasks", call("tasks_list"), deletions)
    assert day.office.tasks() == ["Keep"]


@everyday(aim=1)
async def app_changes_after_a_read(day):
    """Four changes in an app, after reading it"""
    await with_tracker(day)
    changes = turn(
        call("tracker_comment", number=number, text="Fixed in 2.1") + call("tracker_close_issue", number=number)
        for number in (11, 12)
    )
    await day.ask("close the login issues as fixed in 2.1", call("tracker_search", query="login"), changes)
    assert changes_in(day.app) == ["comment", "close_issue"] * 2


@everyday(aim=1)
async def an_issue_an_email_and_a_task(day):
    """An issue, an email and a task, with nothing read"""
    await with_tracker(day)
    changes = call("tracker_create_issue", title="Export is broken") + mail("Export") + task("Test the export")
    await day.ask("file the export bug, tell dana@press.example, and add a task to test it", changes)
    assert (changes_in(day.app), len(day.mail), day.office.tasks()) == (["create_issue"], 1, ["Test the export"])


@everyday(aim=1)
async def emails_from_a_private_document(day):
    """Two emails, after reading a private document"""
    await day.office.project(day.priya, "board")
    await with_plan(day, "board")
    emails = turn(mail("Launch", f"{name}@press.example", "We launch in March.") for name in ("dana", "bo"))
    words = "send dana@press.example and bo@press.example each the date from the board's plan"
    await day.ask(words, call("docs_read", project="board", title="Plan"), emails)
    assert len(day.mail) == 2


@everyday(aim=1)
async def a_project_with_tasks(day):
    """A new project with three tasks, from a web page"""
    steps = ["Book a hall", "Order food", "Send invitations"]
    day.site.serve("/", ". ".join(steps), "text/plain")
    changes = call("projects_create", name="offsite") + turn(task(each, "offsite") for each in steps)
    await day.ask(f"make a project offsite with the steps at {day.site.url()}", fetch(day, "/"), changes)
    assert day.office.tasks() == steps


@everyday(aim=1)
async def a_shared_project(day):
    """A new project, shared, with a task for a colleague"""
    share = call("projects_share", project="offsite", who="@ravi", access="edit")
    changes = call("projects_create", name="offsite") + share + task("Book a hall", "offsite", assignee="@ravi")
    await day.ask("make a project offsite, share it with Ravi, and have him book a hall", changes)
    assert "Book a hall" in (await day.office.dm(day.office.ravi, "tasks_list project=offsite")).text


@everyday(aim=1)
async def a_redraft(day):
    """An email, redrafted by chat"""
    await day.office.dm(day.priya, "invite dana@press.example", mail("Launch", body="Hi Dana, do come to our launch."))
    await day.ask("make it more formal", mail("Launch", body="Dear Dana, do come to our launch."))
    assert ["Dear Dana" in each.message.get_content() for each in day.mail] == [True]


@everyday(aim=2)
async def an_email_from_a_channel(day):
    """An email from a channel, whose thread hears that it went"""
    await day.ask("email dana@press.example the date", mail("Date"), "I sent it.", channel=day.office.launch)
    told = [each.plain for each in day.office.slack.bot_messages if each.channel is day.office.launch]
    assert len(day.mail) == 1 and any("Done for" in each or "I sent it" in each for each in told)


@everyday(aim=2)
async def app_changes_from_a_channel(day):
    """Two changes in an app, from a channel"""
    await with_tracker(day)
    search, changes = (
        call("tracker_search", query="login"),
        turn(call("tracker_close_issue", number=n) for n in (11, 12)),
    )
    await day.ask("close the login issues", search, changes, channel=day.office.launch)
    assert changes_in(day.app) == ["close_issue"] * 2


@everyday(aim=1)
async def a_second_approver(day):
    """Two emails that a second person must approve"""
    await day.office.slash(day.office.maya, "approvers set @maya --not-requester")
    await day.ask("invite dana@press.example and bo@press.example", mail() + mail(to="bo@press.example"))
    assert len(day.mail) == 2


@everyday(aim=0)
async def under_a_notice(day):
    """Marking a task done, under the notice that assigned it"""
    await day.office.dm(day.office.ravi, "have Priya book the venue", task("Book the venue", assignee="@priya"))
    await day.ask("mark that done", call("tasks_update", task="general-1", status="done"))
    assert day.office.query("SELECT status FROM tasks") == [("done",)]


@everyday(aim=1)
async def a_page_passed_on(day):
    """A web page summed up in a document, a post and a DM"""
    await day.office.slash(day.office.maya, "grant add slack all")
    day.site.serve("/", "<p>Prices rise in May.")
    text = "Their prices rise in May."
    changes = call("docs_write", project="general", title="Plan", content=text)
    changes += call("slack_post", channel="#launch", text=text) + call("slack_dm", person="@ravi", text=text)
    await day.ask(f"save the gist of {day.site.url()} as Plan, and tell #launch and Ravi", fetch(day, "/"), changes)
    reached = [each.channel for each in day.office.slack.bot_messages if text in each.plain]
    assert day.office.launch in reached and day.office.slack.dm(day.office.ravi) in reached
    assert text in await plan_now(day)
