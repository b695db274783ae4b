"""A command's words, as Slack and phones really send them."""

import re
from collections.abc import Collection

from bot.errors import Mistake, Problem
from bot.wording import clip, did_you_mean, listed, quoted

WORD_LIMIT = 4000

_PIECE = re.compile(r"""["“”„]([^"“”„]*)["“”„]|(?<!\w)['‘]([^'‘’]*)['’](?!\w)|(<[@#!][^<>]*>|\S)|\s+""")
# Phones and Slack turn `--` into a dash.
_OPTION = re.compile(r"(?:--|[—–]-?)([A-Za-z][\w-]*)(?:=(.*))?")
# What comes along, unseen or as formatting, when a command is pasted.
_PASTED = re.compile("[`\u200b\u200e\u200f\u2060\ufeff]")
_AGENT = re.compile(r"(?i)(?:^|\s+)(?:--|[—–]-?)agent(?:=|\s+)\S+")
_QUOTED = re.compile(r"""["“”„]([^"“”„]*)["“”„]|['‘]([^'‘’]*)['’]""")


def prose(text: str) -> str:
    """Text for a model, with its lines and inner quotes, but not `--agent NAME` or quotes around the whole."""
    text = without_agent(text)
    whole = _QUOTED.fullmatch(text)
    return whole[1] or whole[2] or "" if whole else text


def without_agent(text: str) -> str:
    return _AGENT.sub("", text, count=1).strip()


def split_words(text: str) -> list[str]:
    if len(text) > WORD_LIMIT:
        raise Problem(f"That command is too long: the limit is {WORD_LIMIT:,} characters.")
    words = [""]
    for piece in _PIECE.finditer(_PASTED.sub("", text)):
        if piece.lastindex:
            words[-1] += piece[piece.lastindex]
        else:
            words.append("")
    return [word for word in words if word]


class Words:
    """Each method takes words off the list, or raises `Mistake`."""

    def __init__(self, words: list[str]) -> None:
        end = next((at for at, word in enumerate(words) if word == "--"), len(words))
        self.left, self._tail = words[:end], words[end + 1 :]

    def take_tail(self) -> list[str]:
        """What follows `--`, in which nothing is an option of ours."""
        tail, self._tail = self._tail, []
        return tail

    def option(self, name: str) -> str | None:
        for at, word in enumerate(self.left):
            if (found := _OPTION.fullmatch(word)) and found[1].lower() == name:
                del self.left[at]
                if not found[2] and at == len(self.left):
                    raise Mistake(f"--{name} needs a value.")
                return found[2] or self.left.pop(at)
        return None

    def flag(self, name: str) -> bool:
        before = len(self.left)
        self.left = [
            word for word in self.left if not ((found := _OPTION.fullmatch(word)) and found[1].lower() == name)
        ]
        return len(self.left) < before

    def no_more_options(self, known: Collection[str]) -> None:
        for word in self.left:
            if (found := _OPTION.fullmatch(word)) and found[1].lower() not in known:
                hint = did_you_mean(f"--{found[1]}", [f"--{name}" for name in known])
                raise Mistake(f"There is no option --{clip(found[1], 40)}.{hint}")

    def take(self, what: str) -> str:
        if not self.left:
            raise Mistake(f"{what} is missing.")
        return self.left.pop(0)

    def choose(self, choices: Collection[str], *, last: bool = False) -> str:
        if not self.left:
            raise Mistake(f"Say {listed(choices, 'or')}.")
        word = self.left.pop(-1 if last else 0).lower()
        if word not in choices:
            raise Mistake(f"I expected {listed(choices, 'or')}, not {quoted(word)}.{did_you_mean(word, choices)}")
        return word

    def skip(self, *fillers: str) -> None:
        """Drop a word such as "with", which people add because it reads better."""
        if self.left and self.left[0].lower() in fillers:
            del self.left[0]

    def rest(self, what: str) -> str:
        """All that is left as one value, since people leave the quotes off."""
        words, self.left = [self.take(what), *self.left], []
        return " ".join(words)

    def names(self) -> list[str]:
        """All that is left, with or without commas between."""
        words, self.left = self.left, []
        return " ".join(words).replace(",", " ").split()

    def after(self, marker: str, what: str) -> str | None:
        """Whatever follows the last `marker`, such as "for"."""
        lowered = [word.lower() for word in self.left]
        if marker not in lowered:
            return None
        at = len(lowered) - 1 - lowered[::-1].index(marker)
        following, self.left = Words(self.left[at + 1 :]), self.left[:at]
        return following.rest(what)

    def end(self) -> None:
        if self.left or self._tail:
            raise Mistake(f"I didn't expect {quoted(' '.join(self.left) or '--')}.")
