"""One request can come in twice: live and in Slack's transcript, or pasted by two people. It runs once."""

from difflib import SequenceMatcher

from storage.documents import words
from storage.huddles import Footing, Origin, Spoken

# Two speech recognisers never quite agree.
ALIKE = 0.6


def settle_repeats(new: list[Spoken], earlier: list[Spoken]) -> list[Spoken]:
    """Change the footing of each new request that repeats one. Returns the earlier ones that now give way."""
    standing = [each for each in earlier if each.footing in (Footing.RUN, Footing.UNCONFIRMED)]
    pairs = [(_likeness(fresh, old), fresh, old) for fresh in new for old in standing]
    paired: set[str] = set()
    superseded = []
    for likeness, fresh, old in sorted(pairs, key=lambda pair: -pair[0]):
        if likeness < ALIKE or paired & {fresh.id, old.id}:
            continue
        paired |= {fresh.id, old.id}
        if old.footing is Footing.UNCONFIRMED and fresh.footing is Footing.RUN:
            superseded.append(old)
        else:
            fresh.footing = Footing.REPEAT

    # What ran live and is not found again was misheard by one side, and could be any of the speaker's others.
    ran_live = (old for old in standing if old.origin is Origin.LIVE and old.footing is Footing.RUN)
    in_doubt = {old.speaker for old in ran_live if old.id not in paired}
    for fresh in new:
        if fresh.origin is not Origin.LIVE and fresh.footing is Footing.RUN and fresh.speaker in in_doubt:
            fresh.footing = Footing.UNCONFIRMED
    return superseded


def _likeness(fresh: Spoken, old: Spoken) -> float:
    if fresh.speaker is None or fresh.speaker != old.speaker:
        return 0
    if fresh.origin is old.origin:
        # Within one feed, a person who says it twice has asked twice.
        return float(fresh.origin is Origin.PASTED and words(fresh.text) == words(old.text))
    return SequenceMatcher(None, words(fresh.text), words(old.text), autojunk=False).ratio()
