"""Tells a call ("Behalf, add a task") from any other use of the name. When in doubt, it is not a call."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.huddles.addressing import english
from bot.huddles.addressing.names import Mention
from bot.huddles.addressing.speech import Word, spoken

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
    request = _request_start(words, name)
    if request is None:
        return None
    start = name.start
    while start > max(name.start - NEARBY, floor) and not words[start].opens and _is_filler(words, start - 1):
        start -= 1
    lead_in = {word.plain for word in words[start : name.start]}
    sentence = words[request : sentence_end(words, request, request + SENTENCE_WORDS)]
    # A retraction runs nothing, so it counts wherever it stands.
    if is_retraction(sentence) or (
        (_may_open(words, start, lead_in, follows_call=floor > 0) or _opens_a_line(words, start, name, sentence))
        and _is_addressed(sentence, lead_in, words[name.end - 1 : name.end + 1], exact=name.exact)
    ):
        return Call(name, start, request)
    return None


def _request_start(words: Sequence[Word], name: Mention) -> int | None:
    """The first word after the name, past any "um" or "No, wait.", if the turn goes on that far."""
    start = name.end
    for n in range(name.end, min(name.end + NEARBY, len(words))):
        if words[n].turn != words[name.start].turn:
            return None
        if words[n].plain not in english.HESITATIONS:
            return start
        if words[n].closes or (n == start and words[n].plain in english.NOISES):
            start = n + 1
    return None


def _may_open(words: Sequence[Word], start: int, lead_in: set[str], *, follows_call: bool) -> bool:
    """Whether a call can open at `start`, with these fillers and greetings before the name."""
    if start == 0:
        return True
    previous = words[start - 1]
    if words[start].opens:
        if previous.punctuated or previous.plain not in english.DANGLING:
            return True
        return bool(lead_in & english.GREETINGS) and previous.plain not in english.REPORTING
    if _is_reported(words, start):
        return False
    # The second case is another request in the same breath: "..., and Behalf, assign it to me".
    return bool(lead_in & english.ATTENTION) or (follows_call and "and" in lead_in and previous.punctuated)


def _opens_a_line(words: Sequence[Word], start: int, name: Mention, sentence: Sequence[Word]) -> bool:
    """A line that begins "Behalf, add" is a call even if the line before it has no full stop and no pause."""
    previous = words[start - 1]
    is_set_off = previous.line != words[start].line and name.exact and words[name.end - 1].punctuated
    hangs_on = previous.plain in english.DANGLING or _is_reported(words, start)
    return is_set_off and not hangs_on and _asks(_without_fillers(sentence[:NEARBY]))


def _is_reported(words: Sequence[Word], start: int) -> bool:
    return any(word.plain in english.REPORTING for word in words[max(start - 2, 0) : start])


def _is_addressed(sentence: Sequence[Word], lead_in: set[str], joint: Sequence[Word], *, exact: bool) -> bool:
    """Whether the sentence is said to Behalf, not about it. `joint` is the name's last word and the one after it.

    The clearer the call, the less the sentence has to sound like a request.
    """
    last, following = joint
    marked = last.punctuated or not following.plain
    greeted = bool(lead_in & english.GREETINGS)
    opening = _without_fillers(sentence[:NEARBY])
    if _asks(opening):
        return marked or bool(lead_in & english.ATTENTION) or not english.TALK_TOO.match(phrase(opening))
    if english.PLEASANTRY.match(phrase(opening)):
        return False
    if greeted and marked:
        return True
    if not (greeted or (marked and exact and not last.closes)):
        return False
    if marked:
        return not _talks_about_it(sentence)
    if english.QUESTION.match(phrase(opening)):
        return sentence[-1].text.endswith("?")
    return not (_talks_about_it(sentence) or english.STATEMENT.match(phrase(opening)))


def _talks_about_it(sentence: Sequence[Word]) -> bool:
    """Whether the name opens a list, or an aside parts it from its verb: "Behalf, our bot, can add tasks"."""
    after_commas = (sentence[n + 1 : n + 3] for n, word in enumerate(sentence[:NEARBY]) if word.text.endswith(","))
    is_list = not {"and", "or"}.isdisjoint(word.plain for word in sentence[:2])
    return is_list or any(english.ITS_VERB.match(phrase(words)) for words in after_commas)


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
        ends_list = len(request) > 1 and request[-2].punctuated and request[-1].plain != "please"
        is_object = ends_list or request[-1].plain in english.DESCRIPTIONS | english.DANGLING
        asked = _asks(request[:NEARBY]) and not is_object
    else:
        polite = english.POLITE.match(phrase(request[:NEARBY])) is not None
        asked = polite and name.exact and request[-1].plain in english.LAST_OF_A_REQUEST
    return Call(name, start, name.start - len(request)) if asked else None


def _without_fillers(words: Sequence[Word]) -> Sequence[Word]:
    first = (n for n, word in enumerate(words) if word.plain == "please" or word.plain not in english.FILLERS)
    return words[next(first, len(words)) :]


def _asks(opening: Sequence[Word]) -> bool:
    return english.REQUEST.match(phrase(opening)) is not None or is_command(opening)
