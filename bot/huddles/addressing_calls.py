"""Tells a call ("Behalf, add a task") from any other use of the name. When in doubt, it is not a call."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.huddles import addressing_english as english
from bot.huddles.addressing_names import Mention
from bot.huddles.addressing_speech import Word, spoken

NEARBY = 8
"""No rule looks further than this many words from the name, except to find the start of its sentence."""
SENTENCE_WORDS = 60
"""The longest request that may end in the name."""


@dataclass(frozen=True)
class Call:
    """Places in one speaker's words."""

    name: Mention
    start: int
    """The first word of the call, or of the request if the name ends it."""
    request: int
    """The first word of the request."""

    @property
    def name_is_last(self) -> bool:
        return self.request < self.name.start


def call_at(words: Sequence[Word], name: Mention, floor: int) -> Call | None:
    """The call that this mention makes, if any. Words before `floor` belong to an earlier call."""
    if _is_quoted(words, name) or _is_idiom(words, name):
        return None
    return _opening_call(words, name, floor) or _closing_call(words, name, floor)


def phrase(words: Sequence[Word]) -> str:
    return " ".join([word.plain for word in words if word.plain])


def is_retraction(words: Sequence[Word]) -> bool:
    return len(words) <= english.RETRACTION_WORDS and english.RETRACTION.fullmatch(phrase(words)) is not None


def is_command(words: Sequence[Word]) -> bool:
    return english.COMMAND.match(spoken(words[:2])) is not None


def sentence_end(words: Sequence[Word], start: int, limit: int) -> int:
    """Where the sentence at `start` ends, or `limit` if that comes first."""
    limit = min(limit, len(words))
    return next((n + 1 for n in range(start, limit) if words[n].closes), limit)


def _is_quoted(words: Sequence[Word], name: Mention) -> bool:
    return any(word.quoted or not set(word.text).isdisjoint('"“”') for word in words[name.start : name.end])


def _is_idiom(words: Sequence[Word], name: Mention) -> bool:
    """Whether this is "on behalf of" or "on the team's behalf", even with a stray full stop in it."""
    if name.end < len(words) and words[name.end].plain == "of":
        return True
    before = words[max(name.start - 4, 0) : name.start]
    if not before or not any(word.plain in ("on", "in") for word in before[:-1]):
        return False
    if before[-1].plain in ("her", "that", "this"):  # "Follow up on that, Behalf."
        return before[-2].plain == "on" and not before[-1].punctuated
    return before[-1].plain in english.POSSESSIVES or before[-1].plain.endswith("'s")


def _opening_call(words: Sequence[Word], name: Mention, floor: int) -> Call | None:
    """The name comes first: "OK, so, hey Behalf, add a task"."""
    start = _lead_in(words, name, floor)
    if start is None:
        return None
    request = name.end
    while request < min(name.end + NEARBY, len(words)) and words[request].plain in english.NOISES:
        request += 1
    if request == len(words) or words[request].turn != words[name.start].turn:
        return None

    sentence = words[request : sentence_end(words, request, request + SENTENCE_WORDS)]
    opening = _without_fillers(sentence[:NEARBY])
    last = words[name.end - 1]
    greeted = any(word.plain in english.GREETINGS for word in words[start : name.start])
    set_off = name.exact and not last.closes and (last.punctuated or not words[name.end].plain)
    if _asks(opening) or is_retraction(sentence):
        asked = True
    elif not opening or not (greeted or set_off):
        asked = False
    elif english.QUESTION.match(phrase(opening)):
        asked = last.punctuated or sentence[-1].text.endswith("?")
    else:
        asked = not english.STATEMENT.match(phrase(opening)) and sentence[0].plain != "and"
    return Call(name, start, request) if asked else None


def _lead_in(words: Sequence[Word], name: Mention, floor: int) -> int | None:
    """Where the fillers and greetings before the name start, if the name stands where a call can open."""
    start = name.start
    earliest = max(name.start - NEARBY, floor)
    while start > earliest and not words[start].opens and _is_filler(words, start - 1):
        start -= 1
    before = words[max(start - 2, 0) : start]
    if words[start].opens:
        dangles = before and not before[-1].punctuated and before[-1].plain in english.DANGLING
        return None if dangles and not _after_greeting(words, start, name, before[-1]) else start
    if any(word.plain in english.REPORTING for word in before):
        return None
    lead_in = [word.plain for word in words[start : name.start]]
    if not english.ATTENTION.isdisjoint(lead_in):
        return start
    # A second request in one breath: "..., and Behalf, assign it to me".
    return start if "and" in lead_in and before and before[-1].punctuated and floor > 0 else None


def _after_greeting(words: Sequence[Word], start: int, name: Mention, before: Word) -> bool:
    """Whether a greeting breaks off the unfinished sentence that ends in `before`."""
    greeted = any(word.plain in english.GREETINGS for word in words[start : name.start])
    return greeted and before.plain not in english.REPORTING


def _is_filler(words: Sequence[Word], n: int) -> bool:
    return words[n].plain in english.HESITATIONS or (words[n].plain == "all" and words[n + 1].plain == "right")


def _closing_call(words: Sequence[Word], name: Mention, floor: int) -> Call | None:
    """The name comes last: "Can you add a task for that, Behalf?"."""
    end = sentence_end(words, name.end - 1, name.end + 2)
    if phrase(words[name.end : end]) not in ("", "please") or not words[end - 1].closes:
        return None
    earliest = max(name.start - SENTENCE_WORDS, floor)
    start = next((n for n in range(name.start, earliest - 1, -1) if n == 0 or words[n - 1].closes), None)
    if start is None or start == name.start:
        return None

    sentence = words[start : name.start]
    if is_retraction(sentence):
        return Call(name, start, start) if sentence[-1].punctuated or name.exact else None
    request = _without_fillers(sentence)
    if not request:
        return None
    if request[-1].punctuated:
        asked = _asks(request[:NEARBY]) and request[-1].plain not in english.DESCRIPTIONS | english.DANGLING
    else:
        polite = english.POLITE.match(phrase(request[:NEARBY])) is not None
        asked = polite and name.exact and request[-1].plain in english.LAST_OF_A_REQUEST
    return Call(name, start, name.start - len(request)) if asked else None


def _without_fillers(words: Sequence[Word]) -> Sequence[Word]:
    first = (n for n, word in enumerate(words) if word.plain == "please" or word.plain not in english.FILLERS)
    return words[next(first, len(words)) :]


def _asks(opening: Sequence[Word]) -> bool:
    return english.REQUEST.match(phrase(opening)) is not None or is_command(opening)
