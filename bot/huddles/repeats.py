"""One request can come in twice: live and in Slack's transcript, or pasted by two people. It runs once."""

from dataclasses import dataclass, field
from difflib import SequenceMatcher

from storage.documents import words
from storage.huddles import Attribution, Spoken, TranscriptKind

# Two speech recognisers never quite agree, but "book the room" is also much like "book the caterer".
SAME = 0.9
ALIKE = 0.6
# Transcripts end a request at different points, so only its opening is compared.
OPENING_WORDS = 20
EARLIER_REQUESTS = 200


@dataclass
class Repeats:
    superseded: list[Spoken] = field(default_factory=list)
    """Earlier requests that waited for That was me, and are replaced by a copy with a proven speaker."""
    doubted: set[str] = field(default_factory=set)
    """The ids of new requests that may have run already, and so wait for That was me."""


def settle_repeats(new: list[Spoken], earlier: list[Spoken], in_passing: set[str]) -> Repeats:
    """Change the attribution of each new request that repeats an earlier one, or might.

    `in_passing` has the runs that turned out to be no request. They did nothing, so they cast no doubt.
    """
    counting = (Attribution.RUN, Attribution.UNCONFIRMED)
    standing = [each for each in earlier if each.attribution in counting][-EARLIER_REQUESTS:]
    repeats, paired = Repeats(), set[str]()
    for likeness, fresh, old in sorted(_likely_pairs(new, standing), key=lambda pair: -pair[0]):
        if paired & {fresh.id, old.id}:
            continue
        paired |= {fresh.id, old.id}
        if old.attribution is Attribution.UNCONFIRMED and fresh.attribution is Attribution.RUN:
            repeats.superseded.append(old)
        elif likeness >= SAME:
            fresh.attribution = Attribution.REPEAT
        elif old.attribution is Attribution.RUN and old.run not in in_passing:
            repeats.doubted.add(fresh.id)

    # If a request ran but has no match here, it was misheard, and could be any of its speaker's new ones.
    ran = (old for old in standing if old.attribution is Attribution.RUN and old.run not in in_passing)
    not_found = [old for old in ran if old.id not in paired]
    for fresh in new:
        may_be_it = any(old.speaker == fresh.speaker and old.transcript != fresh.transcript for old in not_found)
        if may_be_it and fresh.id not in paired:
            repeats.doubted.add(fresh.id)
        if fresh.id in repeats.doubted and fresh.attribution is Attribution.RUN:
            fresh.attribution = Attribution.UNCONFIRMED
    return repeats


def _likely_pairs(new: list[Spoken], standing: list[Spoken]) -> list[tuple[float, Spoken, Spoken]]:
    said = {each.id: words(each.text) for each in (*new, *standing)}

    def likeness(fresh: Spoken, old: Spoken) -> float:
        if fresh.transcript is old.transcript:
            # Within one feed, a person who says it twice has asked twice.
            return float(fresh.transcript is TranscriptKind.PASTED and said[fresh.id] == said[old.id])
        length = min(len(said[fresh.id]), len(said[old.id]), OPENING_WORDS)
        return SequenceMatcher(None, said[fresh.id][:length], said[old.id][:length]).ratio()

    pairs = ((fresh, old) for fresh in new for old in standing if fresh.speaker and fresh.speaker == old.speaker)
    return [(score, fresh, old) for fresh, old in pairs if (score := likeness(fresh, old)) >= ALIKE]
