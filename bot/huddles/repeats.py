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
    """Earlier requests that waited for That was me, and now give way to a proven copy."""
    doubted: set[str] = field(default_factory=set)
    """The ids of new requests that may have run already, and so wait for That was me."""


def settle_repeats(new: list[Spoken], earlier: list[Spoken]) -> Repeats:
    """Change the attribution of each new request that repeats one, or may."""
    standing = [each for each in earlier if each.attribution in (Attribution.RUN, Attribution.UNCONFIRMED)][
        -EARLIER_REQUESTS:
    ]
    repeats, paired = Repeats(), set[str]()
    for likeness, fresh, old in sorted(_likely_pairs(new, standing), key=lambda pair: -pair[0]):
        if paired & {fresh.id, old.id}:
            continue
        paired |= {fresh.id, old.id}
        if old.attribution is Attribution.UNCONFIRMED and fresh.attribution is Attribution.RUN:
            repeats.superseded.append(old)
        elif likeness >= SAME:
            fresh.attribution = Attribution.REPEAT
        elif old.attribution is Attribution.RUN:
            repeats.doubted.add(fresh.id)

    # What ran and is not found again was misheard by one side, and could be any of the speaker's others.
    not_found = [old for old in standing if old.attribution is Attribution.RUN and old.id not in paired]
    for fresh in new:
        if fresh.id not in paired and any(
            o.speaker == fresh.speaker and o.transcript != fresh.transcript for o in not_found
        ):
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
