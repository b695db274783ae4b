"""People who ask, each request in a thread of its own, and press what comes."""

import asyncio
from contextlib import suppress

from sandbox.delivery.envelope import NotAcknowledged
from tests.soak.checker import is_answer
from tests.soak.evidence import Press, Shown

PATIENCE_SECONDS = 90


class People:
    def __init__(self, slack, app, injected):
        self.asked = []
        """Each request, with its message and the root of its thread."""
        self._slack = slack
        self._app = app
        self._injected = injected

    async def run(self, errand):
        slack, request = self._slack, errand.request
        text = f"see to {request.token}"
        if request.in_dm:
            said, root = await _in_a_new_thread(slack, request.asker, text)
        else:
            room = slack.channels[f"room-{request.asker}"]
            said = root = await slack.say(slack.people[request.asker], room, f"@Behalf {text}")
        self.asked.append((request, said, root))
        if errand.is_redelivered:
            self._injected["redelivered events"] += 1
            await slack.redeliver(said)
        pressed = set()

        def news():
            fresh = (each for each in replies(slack, root) if each not in pressed)
            return next((each for each in fresh if "Approve" in each.buttons or is_answer(shown(each))), None)

        # Whoever is left waiting gives up, and the checker finds no ending.
        with suppress(TimeoutError):
            async with asyncio.timeout(PATIENCE_SECONDS):
                while "Approve" in (card := await slack.until(news, timeout=None)).buttons:
                    pressed.add(card)
                    await self._decide(errand, card.snapshot())

    async def _decide(self, errand, card):
        for labels in errand.presses:
            self._injected["raced clicks"] += len(labels) > 1
            self._injected["clicks by the wrong person"] += "Intrude" in labels
            await asyncio.gather(*(self._press(errand, card, label) for label in labels))

    async def _press(self, errand, card, label):
        """Again while Slack shows that it failed, and never once it is acknowledged."""
        slack, request = self._slack, errand.request
        name, label = (errand.colleague, "Approve") if label == "Intrude" else (request.asker, label)
        request.presses.append(Press(name, label, {"mail": len(slack.mail), "app": len(self._app.calls)}))
        while True:
            await slack.until(lambda: slack.connected, timeout=None)
            with suppress(NotAcknowledged):
                return await slack.click(slack.people[name], card, label)
            # The sandbox may fail a click without yielding, until it has noticed that the connection is gone.
            await asyncio.sleep(0)


async def ask(slack, name, command):
    """The answer to a typed command."""
    _, root = await _in_a_new_thread(slack, name, command)
    answers = await slack.until(lambda: [*filter(is_answer, map(shown, replies(slack, root)))], PATIENCE_SECONDS)
    return answers[0].text


def replies(slack, root):
    thread = slack.messages(root.channel, root)
    return [each for each in thread if each.user == slack.bot_user_id and not each.visible_to]


def shown(message):
    return Shown(message.plain, message.buttons)


async def _in_a_new_thread(slack, name, text):
    person = slack.people[name]
    root = await slack.say(person, slack.dm(person), "Next:", deliver=False)
    return await slack.say(person, root.channel, text, root), root
