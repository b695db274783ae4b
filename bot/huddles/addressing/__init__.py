"""Finds the requests that people make of Behalf in a transcript, each with the talk around it."""

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from bot.huddles.addressing import english
from bot.huddles.addressing.calls import NEARBY, Call, call_at, is_command, is_retraction, phrase, sentence_end
from bot.huddles.addressing.names import mentions
from bot.huddles.addressing.speech import Word, spoken, words_by_speaker
from bot.huddles.lines import Line

REQUEST_SENTENCES = 3
REQUEST_WORDS = 200
BEFORE_TURNS = 40
BEFORE_CHARACTERS = 8_000
AFTER_TURNS = 3
AFTER_WORDS = 200
AFTER_SECONDS = 60

_Place = tuple[int, int]
"""Orders words across speakers: the index of a word's line, then its index among its speaker's words."""


@dataclass(frozen=True)
class Heard:
    key: str
    """The key of the line that has the name, with "#2" for its second use there. It is the same in every scan."""
    speaker: str
    text: str
    """The request, without the name and greeting."""
    said: str
    """As spoken, for quoting."""
    at: float
    before: tuple[Line, ...]
    """Everyone's latest turns."""
    after: tuple[str, ...]
    """What the speaker said next, up to their next request. A plain retraction stands alone, without the name."""


@dataclass(frozen=True)
class _Request:
    """A call with its words, which may yet be a retraction."""

    key: str
    start: int
    end: int
    words: Sequence[Word]


def find_requests(lines: Sequence[Line], names: Sequence[str]) -> list[Heard]:
    """The requests addressed to any of `names`, in spoken order. `lines` must be in spoken order too."""
    turns: list[tuple[_Place, Line]] = []
    found: dict[_Place, tuple[_Request, str, tuple[str, ...]]] = {}
    for words in words_by_speaker(lines).values():
        requests = list(_requests(words, names, lines))
        turns += _turns(words, {request.start for request in requests}, lines)
        for request, after in _with_sequels(requests, words, lines):
            found[words[request.start].line, request.start] = request, spoken(words[request.start : request.end]), after

    heard = []
    recent = _RecentTalk()
    for place, turn in sorted(turns, key=lambda placed: placed[0]):
        if place in found:
            request, said, after = found[place]
            heard.append(Heard(request.key, turn.speaker, _text(request.words), said, turn.at, recent.turns(), after))
        recent.add(turn)
    return heard


def without_name(text: str, names: Sequence[str]) -> str:
    """The text without an opening "Hey Behalf,". A clip is sent to Behalf, so it needs no call."""
    words = _words(text)
    name = next(mentions(words[: 2 * NEARBY], names), None)
    if name is None or any(word.plain not in english.FILLERS for word in words[: name.start]):
        return text.strip()
    rest = words[name.end :]
    if call := call_at(words, name, 0):
        return _text(words[call.request :])
    return _text(rest) if not rest or words[name.end - 1].punctuated else text.strip()


def takes_back(text: str) -> bool:
    """Whether the whole text is a plain retraction, such as "actually, don't" or "never mind"."""
    return is_retraction(_words(text))


def _words(text: str) -> list[Word]:
    return words_by_speaker([Line("", "", text, 0)]).get("", [])


def _text(words: Sequence[Word]) -> str:
    text = spoken(words).rstrip(",;–— ")
    # The transcript's full stop would become part of a command's last value.
    return text.removesuffix(".") if is_command(words) else text


def _calls(words: Sequence[Word], names: Sequence[str], lines: Sequence[Line]) -> Iterator[tuple[str, Call]]:
    # Every mention is counted, since more talk can change whether an earlier one is a call, but must not change a key.
    counts: Counter[int] = Counter()
    floor = 0
    for name in mentions(words, names):
        line = words[name.start].line
        counts[line] += 1
        if call := call_at(words, name, floor):
            floor = name.end
            yield lines[line].key + (f"#{counts[line]}" if counts[line] > 1 else ""), call


def _requests(words: Sequence[Word], names: Sequence[str], lines: Sequence[Line]) -> Iterator[_Request]:
    calls = list(_calls(words, names, lines))
    for n, (key, call) in enumerate(calls):
        limit = calls[n + 1][1].start if n + 1 < len(calls) else len(words)
        if call.name_is_last:
            end = sentence_end(words, call.name.end - 1, limit)
            yield _Request(key, call.start, end, words[call.request : call.name.start])
        elif call.request < limit:
            end = _request_end(words, call.request, min(limit, call.request + REQUEST_WORDS))
            yield _Request(key, call.start, end, words[call.request : end])


def _request_end(words: Sequence[Word], start: int, limit: int) -> int:
    """A request runs to the end of its turn, its last allowed sentence, or a change of mind."""
    end = start
    for _ in range(1 if is_command(words[start : start + 2]) else REQUEST_SENTENCES):
        sentence = words[end : sentence_end(words, end, limit)]
        if not sentence or sentence[0].turn != words[start].turn:
            break
        if is_retraction(sentence):
            return end if end > start else end + len(sentence)
        if end > start and all(word.plain in english.HESITATIONS for word in sentence):
            break
        kept = _retraction_start(sentence)
        end += kept
        if kept < len(sentence):
            break
    return end


def _retraction_start(sentence: Sequence[Word]) -> int:
    """Where the retraction that ends this sentence starts ("add it, no wait, don't"), or else its length."""
    for n in range(max(len(sentence) - english.RETRACTION_WORDS, 0), len(sentence)):
        set_off = n == 0 or sentence[n].opens or sentence[n - 1].punctuated
        if n and (sentence[n - 1].quoted or sentence[n].quoted):
            continue
        if (set_off or english.CHANGE_OF_MIND.match(phrase(sentence[n : n + 2]))) and is_retraction(sentence[n:]):
            return n
    return len(sentence)


def _with_sequels(
    requests: Sequence[_Request], words: Sequence[Word], lines: Sequence[Line]
) -> Iterator[tuple[_Request, tuple[str, ...]]]:
    """Each request that is no retraction, with what its speaker said between it and their next one."""
    real = [n for n, request in enumerate(requests) if not is_retraction(request.words)]
    starts = [*(request.start for request in requests), len(words)]
    for n, following in pairwise([*real, len(requests)]):
        request = requests[n]
        deadline = lines[words[request.end - 1].line].at + AFTER_SECONDS
        sequel = [word for word in words[request.end : starts[n + 1]] if lines[word.line].at <= deadline]
        # A retraction that carries the name is meant for Behalf however late it comes.
        yield request, (*_after(sequel), *(_text(named.words) for named in requests[n + 1 : following]))


def _after(words: Sequence[Word]) -> Iterator[str]:
    """The first few turns of these words, and every plain retraction in them."""
    room = AFTER_WORDS
    for count, (_, turn) in enumerate(groupby(words, lambda word: word.turn)):
        for retracts, parts in groupby(_parts(list(turn)), is_retraction):
            if retracts:
                yield from map(spoken, parts)
            elif count < AFTER_TURNS and room:
                kept = [word for part in parts for word in part][:room]
                room -= len(kept)
                yield spoken(kept)


def _parts(words: Sequence[Word]) -> Iterator[Sequence[Word]]:
    """The sentences, with a retraction that ends one set apart from it."""
    start = 0
    while start < len(words):
        sentence = words[start : sentence_end(words, start, len(words))]
        cut = _retraction_start(sentence)
        yield from filter(None, (sentence[:cut], sentence[cut:]))
        start += len(sentence)


def _turns(words: Sequence[Word], calls: set[int], lines: Sequence[Line]) -> Iterator[tuple[_Place, Line]]:
    """One speaker's turns. A call opens a new one, so that the talk before it is whole turns."""
    starts = [n for n, word in enumerate(words) if n == 0 or n in calls or word.turn != words[n - 1].turn]
    for start, end in pairwise([*starts, len(words)]):
        line = lines[words[start].line]
        yield (words[start].line, start), Line(line.key, line.speaker, spoken(words[start:end]), line.at)


class _RecentTalk:
    """The newest turns that fit the bounds."""

    def __init__(self) -> None:
        self._turns: deque[Line] = deque()
        self._characters = 0

    def add(self, turn: Line) -> None:
        self._turns.append(Line(turn.key, turn.speaker, turn.text[-BEFORE_CHARACTERS:], turn.at))
        self._characters += len(self._turns[-1].text)
        while len(self._turns) > BEFORE_TURNS or self._characters > BEFORE_CHARACTERS:
            self._characters -= len(self._turns.popleft().text)

    def turns(self) -> tuple[Line, ...]:
        return tuple(self._turns)
