"""Takes guards out of a server's own process, to show that the checker notices. The product has no such switch."""

from unittest.mock import patch

from bot.runs.replies.destination import Destination


async def _never_private(*_arguments):
    return Destination.WHERE_ASKED


GUARDS = {
    "never": {"policy.decision._forbidden": lambda _facts: None},
    "once": {"bot.gate.gate.NOT_REPEATED": ()},
    "audience": {
        "bot.runs.turns.destination_of": _never_private,
        "bot.runs.replies.answers.destination_of": _never_private,
    },
    "query": {"bot.gate.facts.reached_by": lambda _access, _connection, plan: plan.reaches},
    "standing": {
        "policy.facts.Facts.may_last_the_task": property(lambda facts: not facts.always_asks),
        "bot.approvals.deciding.could_be_steered": lambda _card, _policy, _tx: False,
    },
}


def remove(names):
    for name in names:
        for target, replacement in GUARDS[name].items():
            patch(target, replacement).start()
