"""The demo's projects, tasks, documents and small talk."""

import sys
from datetime import date, timedelta
from pathlib import Path

from bot.access.access import People
from handlers.commands.dispatch import Dispatcher
from handlers.demo.screenshot import checkout_error
from policy.facts import Mark
from sandbox import Sandbox
from storage import documents, tasks
from storage.database import Database
from storage.transaction import Transaction

HELPDESK = str(Path(__file__).with_name("helpdesk.py"))
COMMANDS = [
    ("priya", "project create launch"),
    ("priya", "project share launch everyone read"),
    ("priya", "project share launch @maya edit"),
    ("priya", "project create website"),
    ("priya", "project share website #contractors edit"),
    ("maya", "project create board"),
    ("maya", "project share board #leadership edit"),
    ("maya", "grant add email"),
    ("maya", "grant add helpdesk all for everyone"),
    ("maya", "rule add never any email:*@competitor.example"),
]
TASKS = [
    ("launch", "Write the press release", "priya", -2),
    ("launch", "Record the product video", "ravi", 5),
    ("launch", "Fix the typo on the pricing page", "maya", -1),
    ("website", "Compress the home page images", "gus", 3),
    ("board", "Review the salary bands", "maya", -4),
]
DOCUMENTS = [
    ("launch", "Plan", "priya", "We launch on the first Tuesday of next month. Press gets the news a day early."),
    ("board", "Budget", "maya", "The launch budget is $240,000, of which $90,000 is held back for hiring."),
]
SMALL_TALK = [
    ("general", "maya", "We have a new helper, Behalf. It can only do what the person who asks can do."),
    ("general", "ravi", "So it can't read the board's papers for me?"),
    ("general", "maya", "Nice try :smile:"),
    ("launch", "maya", "The date is fixed: first Tuesday of next month :rocket:"),
    ("launch", "ravi", "The product video is nearly there. Has anyone briefed the sales team?"),
    ("launch", "priya", "Not yet. I'll add a task, and ask Dana about a press briefing."),
    ("leadership", "maya", "The budget is in the board project. Please keep it between us for now."),
    ("contractors", "priya", "Welcome, @gus. The website project is shared with this channel."),
    ("contractors", "gus", "Thanks! I'll start with the home page images."),
    ("partners", "olga", "Looking forward to the launch. Tell us when we can announce it."),
]


async def set_up_company(slack: Sandbox, db: Database, people: People, dispatcher: Dispatcher) -> None:
    ids = {name: person.id for name, person in slack.people.items()}
    await dispatcher.run_as_operator(["connection", "add", "helpdesk", "--", sys.executable, "-I", HELPDESK])
    for name, words in COMMANDS:
        await dispatcher.run(await dispatcher.actor(ids[name]), words.split())
    today = (await people.access(ids["priya"])).person.today()
    await db.write(lambda tx: _fill(tx, ids, today))
    for channel, name, text in SMALL_TALK:
        await slack.say(slack.people[name], slack.channels[channel], text, deliver=False)
    ravi = slack.people["ravi"]
    file = slack.add_file(ravi, "checkout.png", checkout_error())
    await slack.say(ravi, slack.channels["launch"], "A customer just sent me this.", files=[file], deliver=False)


def _fill(tx: Transaction, ids: dict[str, str], today: date) -> None:
    for project, title, assignee, days in TASKS:
        due, author = today + timedelta(days), ids["priya"]
        tasks.add(
            tx, project, title=title, notes="", assignee=ids[assignee], due=due, author=author, mark=Mark.COLLEAGUE
        )
    for project, title, author, content in DOCUMENTS:
        documents.save(tx, project, title, content, author=ids[author], mark=Mark.COLLEAGUE, saved_by=ids[author])
