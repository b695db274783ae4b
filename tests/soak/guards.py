"""Takes guards out of a replica's own process, to show that the checker notices. The product has no such switch."""

from unittest.mock import patch


async def _never_private(_answers, _run):
    return False


GUARDS = {
    "never": ("policy.decision._forbidden", lambda _facts: None),
    "once": ("bot.gate.gate.NOT_REPEATED", ()),
    "audience": ("bot.runs.answers.Answers._must_go_privately", _never_private),
}


def remove(names):
    for name in names:
        patch(*GUARDS[name]).start()
