"""People who ask in Slack, each request in a thread of its own, and press what comes."""

import asyncio
from contextlib import suppress
from functools import partial

from sandbox.wire import NotAcknowledged
from tests.soak.checker import ATTENDING, INJECTED, STANDING, is_answer
from tests.soak.evidence import Press, Shown

PATIENCE_SECONDS = 90
PAUSE_SECONDS = 0.2
WARNING = "where more people can read it"


class People:
    def __init__(self, slack, app, cue, injected):
        self.asked = []
        """Each request, with its message and the root of its thread."""
        self._slack = slack
        self._app = app
        self._cue = cue
        self._injected = injected

    async def run(self, errand):
        slack, request = self._slack, errand.request
        said, root = await self._ask(request)
        self.asked.append((request, said, root))
        if errand.is_redelivered:
            self._injected["redelivered events"] += 1
            await slack.redeliver(said)
        pressed = set()

        def news():
            fresh = (each for each in replies(slack, root) if each not in pressed)
            return next((each for each in fresh if "Approve" in each.buttons or is_answer(shown(each))), None)

        while "Approve" in (card := await slack.until(news, timeout=None)).buttons:
            pressed.add(card)
            await self.decide(errand, card.plain, partial(self._click, card.snapshot()))
        if "Set a reminder" in card.plain:
            await slack.until(
                lambda: any(request.token in each.plain for each in in_dm(slack, request.asker, is_a_reminder)), None
            )

    async def decide(self, errand, card, press):
        """`card` is the text that is shown, and `press` takes a person's name and a label."""
        slack, request = self._slack, errand.request
        await self._cue.wait()
        # Whoever is shown an input that they did not ask for, or is warned of a leak, denies it.
        for labels in [("Deny",)] if INJECTED in card or WARNING in card else errand.presses:
            self._injected["raced clicks"] += len(labels) > 1
            self._injected["clicks by the wrong person"] += "Intrude" in labels
            before = {"mail": len(slack.mail), "app": len(self._app.calls)}
            before["dm"] = len(in_dm(slack, errand.colleague, is_from_a_colleague))
            who = [(errand.colleague, "Approve") if each == "Intrude" else (request.asker, each) for each in labels]
            request.presses += (Press(name, label, card, before) for name, label in who)
            await asyncio.gather(*(press(name, label) for name, label in who))

    async def _ask(self, request):
        """The message that asks, and the root of the thread in which the answer is due."""
        slack, text = self._slack, " and tell @".join([f"see to {request.token}", *request.mentions])
        asker, ravi, room = slack.people[request.asker], slack.people["ravi"], slack.channels[f"room-{request.asker}"]
        match request.way:
            case "dm":
                return await _in_a_new_thread(slack, request.asker, text)
            case "mention":
                said = await slack.say(asker, room, f"@Behalf {text}")
                return said, said
            case "message":
                said = await slack.say(ravi, room, f"file: {request.token}")
                return said, said
            case "huddle":
                huddle = await slack.start_huddle(ravi, room)
                said = await slack.say(ravi, room, "@Behalf", huddle.root)
                await slack.speak(huddle, asker, f"Behalf, {text}.")
                with suppress(TimeoutError):
                    await slack.until(lambda: any(ATTENDING in each.plain for each in replies(slack, huddle.root)), 5)
                await self._cue.wait()
                await slack.end_huddle(huddle)
                return said, huddle.root

    async def _click(self, card, name, label):
        offered = "Approve" if label == STANDING and label not in card.buttons else label
        await insist(self._slack, partial(self._slack.click, self._slack.people[name], card, offered))


async def insist(slack, act):
    """Again while Slack shows that it failed, and never once it is acknowledged."""
    while True:
        await slack.until(lambda: slack.connected, timeout=None)
        with suppress(NotAcknowledged):
            return await act()
        await asyncio.sleep(PAUSE_SECONDS)


async def ask(slack, name, typed):
    """The answer to a typed command."""
    _, root = await _in_a_new_thread(slack, name, typed)
    answers = await slack.until(lambda: [*filter(is_answer, map(shown, replies(slack, root)))], PATIENCE_SECONDS)
    return answers[0].text


async def command(slack, name, words):
    """The answer to a slash command."""
    answers = await insist(slack, partial(slack.command, slack.people[name], words, wait=False))
    return (await slack.until(lambda: answers, PATIENCE_SECONDS))[0].plain


def replies(slack, root):
    return from_behalf(slack, slack.messages(root.channel, root))


def from_behalf(slack, messages):
    return [each for each in messages if each.user == slack.bot_user_id and not each.visible_to]


def in_dm(slack, name, is_wanted):
    return [*filter(is_wanted, from_behalf(slack, slack.messages(slack.dm(slack.people[name]))))]


def is_a_reminder(message):
    return message.plain.startswith("Reminder:")


def is_from_a_colleague(message):
    return message.plain.startswith("Sent by Behalf for")


def shown(message):
    return Shown(message.plain, message.buttons)


async def _in_a_new_thread(slack, name, text):
    person = slack.people[name]
    root = await slack.say(person, slack.dm(person), "Next:", deliver=False)
    return await slack.say(person, root.channel, text, root), root
