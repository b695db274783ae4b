"""Writing help: summarise, draft a reply to or rewrite a message, on a surface that only reads."""

from dataclasses import replace

from pydantic import TypeAdapter

from bot.access.access import ANY_READ, People
from bot.errors import Problem
from bot.jobs import Jobs
from bot.models.models import Models
from bot.runs.agents import chosen_agent
from bot.runs.start import Request, start_run
from bot.slack import blocks
from bot.slack.blocks import Block
from bot.slack.markup import escape
from bot.slack.threads import Message
from bot.wording import clip
from policy.facts import Effect
from policy.resources import resource
from storage.content import Quote, Role, SlackFile
from storage.database import Database
from storage.notices import Form
from storage.origins import FromForm, ToForm
from storage.runs import is_dm, run_with_key
from storage.transaction import Transaction

QUOTES = TypeAdapter(tuple[Quote, ...])
FILES = TypeAdapter(tuple[SlackFile, ...])
TASK = "task"
WISHES = "wishes"
TASKS = {
    "Summarise": "Summarise the chosen message, and its thread if it has one.",
    "Draft a reply": "Draft a reply to the chosen message, as I would write it. Give only the reply.",
    "Rewrite": "Rewrite the chosen message so that it reads better, and keep its meaning. Give only the new text.",
}


class Writing:
    def __init__(self, db: Database, people: People, jobs: Jobs, models: Models) -> None:
        self._db = db
        self._people = people
        self._jobs = jobs
        self._models = models

    async def open(self, person: str, channel: str, message: Message) -> tuple[str, list[Block]]:
        """The form's id and blocks. The message is stored, since a form can carry only 3,000 characters."""
        access = await self._people.access(person)
        if not self._models.name_for(access.policy.agent(chosen_agent(access, None))):
            raise Problem("Writing help needs a model, and none is set up. The operator sets BEHALF_MODEL.")
        if access.ruled(Effect.NEVER, ANY_READ, resource("channel", channel)):
            raise Problem("A rule forbids me to read this channel for you.")
        names = [Quote(None, f"[Attached: {escape(each.name)}]") for each in message.files]
        chosen = [replace(each, role=Role.CHOSEN, posted_as=None) for each in (*message.voices, *names)]
        if not chosen:
            raise Problem("That message has no text for me to work on.")
        # Behalf cannot read other people's DMs, so in a DM it gets the message without its thread.
        thread = {} if is_dm(channel) else {"channel": channel, "thread": message.thread or message.ts}
        # A thread brings its own files. Those of a DM are opened only if Behalf can see them too.
        files = [] if thread else [vars(replace(each, is_borrowed=True)) for each in message.files]
        form = Form(person=person, about={"quotes": [vars(each) for each in chosen], "files": files, **thread})
        await self._db.write(lambda tx: tx.insert(form))
        excerpt = await access.directory.as_typed(chosen[0].text)
        return form.id, [
            *blocks.quote(clip(excerpt, 300)),
            blocks.choice("What shall I do?", TASK, list(TASKS)),
            blocks.text_box("Anything I should know?", WISHES, "For example: shorter, friendlier, in German"),
            blocks.small_print("Only you see the result. Nothing is posted in the conversation."),
        ]

    async def submit(self, form_id: str, *, by: str, task: str, wishes: str, view: str) -> None:
        def store(tx: Transaction) -> None:
            form = tx.get(Form, form_id)
            if form is None or form.person != by or task not in TASKS:
                raise Problem("This form is too old. Open Writing help again.")
            request = Request(
                key=f"form:{form.id}",
                principal=by,
                origin=FromForm(),
                text=escape(f"{TASKS[task]}\n{wishes}".strip()),
                reply_to=ToForm(view),
                channel=form.about.get("channel"),
                thread=form.about.get("thread"),
                conversation=f"form:{form.id}",
                quotes=QUOTES.validate_python(form.about["quotes"]),
                files=FILES.validate_python(form.about.get("files", ())),
            )
            if not run_with_key(tx, request.key):
                start_run(tx, self._jobs, request)

        await self._db.write(store)
