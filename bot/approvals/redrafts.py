"""Which waiting card a new call replaces. The model can say so, and otherwise the two inputs are compared."""

import re
from collections.abc import Sequence

from bot.tools.catalog import WAITING_CARDS
from policy.facts import Surface
from storage.approvals import Card, waiting_cards
from storage.base import Json
from storage.runs import Call, Run
from storage.transaction import Transaction

# These match the names that tools give their fields, never what a person said.
_NAMES_A_THING = re.compile(r"(^|_)(ids?|number|key|path|url|task|assignees?)$|[a-z](Ids?|ID|Number|Key)$")
_HOLDS_TEXT = re.compile(r"(title|subject|summary|body|text|content|message|description)$", re.IGNORECASE)
RECIPIENTS = frozenset(["to", "cc", "bcc", "channel", "person"])
WORDS_IN_PROSE = 4
ALIKE = 0.6


def tag_of(card: Card) -> str:
    """What the model calls a card. It stays the same when the card is edited."""
    return card.call[-6:]


def tags_in(call: Call, field: str) -> set[str]:
    given = call.input.get(field) or []
    return {str(each) for each in (given if isinstance(given, list) else [given])}


def earlier_cards(tx: Transaction, run: Run) -> list[Card]:
    """The cards of the person's other requests that still wait in this conversation."""
    return waiting_cards(tx, Card.principal == run.principal, Card.conversation == run.conversation, Card.run != run.id)


def replaced_by(tx: Transaction, run: Run, new: Sequence[tuple[Card, Call]]) -> list[Card]:
    """Each new card replaces those on its own topic or, failing that, the one that is most like it."""
    if not (earlier := earlier_cards(tx, run)):
        return []
    said = tx.all(Call, Call.run == run.id, Call.tool == WAITING_CARDS)
    kept = {tag for call in said for tag in tags_in(call, "keep")}
    earlier = [card for card in earlier if tag_of(card) not in kept]
    topics = {card.topic for card, _ in new}
    replaced = [card for card in earlier if card.topic in topics]
    # There is nothing to guess if the model has spoken, and no model could correct a guess about a typed command.
    if said or run.is_command or run.surface is Surface.AUTOMATION:
        return replaced
    others = {card.call: card for card in earlier if card.topic not in topics}
    drafts = tx.all(Call, Call.id.in_(list(others)))
    matched = {card.topic for card in replaced}
    for call in (call for card, call in new if card.topic not in matched):
        scores = [(likeness(it.input, call.input), it.id) for it in drafts if it.tool == call.tool and it.id in others]
        if scores and (best := max(scores))[0] >= ALIKE:
            replaced.append(others.pop(best[1]))
    return replaced


def likeness(old: Json, new: Json) -> float:
    """How surely two inputs of one tool are drafts of one thing, from 0 to 1."""
    changed = {name for name in old.keys() | new.keys() if old.get(name) != new.get(name)}
    if any(map(_NAMES_A_THING.search, changed)):
        return 0
    texts = {name for given in (old, new) for name, value in given.items() if _is_text(name, value)}
    if len(changed) == 1 and texts - changed:
        return 1
    swapped = {name for name in changed - texts if _is_swapped(old.get(name), new.get(name))}
    if not swapped and not RECIPIENTS.isdisjoint(new):
        # For the same people, a message that is reworded throughout still shares the words that it is about.
        return min(2 * _overlap(old, new, texts), 1)
    # Similar words for another recipient are another message, unless its subject is the same too.
    if swapped and not (swapped <= RECIPIENTS and "subject" in texts - changed):
        return 0
    return _overlap(old, new, texts)


def _overlap(old: Json, new: Json, texts: set[str]) -> float:
    before, after = (_words(given, texts) for given in (old, new))
    shared = len(before & after)
    return shared / min(len(before), len(after)) if shared > 1 else 0


def _is_text(name: str, value: object) -> bool:
    if isinstance(value, dict | list):
        inner = value.items() if isinstance(value, dict) else ((name, each) for each in value)
        return any(_is_text(*each) for each in inner)
    return isinstance(value, str) and (bool(_HOLDS_TEXT.search(name)) or len(value.split()) >= WORDS_IN_PROSE)


def _is_swapped(old: object, new: object) -> bool:
    if isinstance(old, list) and isinstance(new, list):
        return set(map(str, old)).isdisjoint(map(str, new))
    return old is not None and new is not None


def _words(value: object, only: set[str] | None = None) -> set[str]:
    if isinstance(value, dict):
        value = [each for name, each in value.items() if only is None or name in only]
    if isinstance(value, list):
        return {word for each in value for word in _words(each)}
    return set(re.findall(r"\w+", str(value).casefold()))
