"""The one sentence that a thread can be told about a card. It is made from the card and the calls' states alone."""

from dataclasses import replace
from enum import StrEnum

from bot.access.readers import Readers, who_reads
from bot.approvals.cards import is_partly_sent
from bot.slack import blocks
from bot.slack.blocks import Block
from bot.wording import clip, counted, one_line
from storage.approvals import Card, CardState
from storage.runs import Call, CallState, EndReason
from storage.telling import Telling, TellingState

APPROVE_AND_TELL, TELL, DO_NOT_TELL = "approve_and_tell", "tell_thread", "do_not_tell"
NAMED_AT_MOST = 5
SENTENCE_CHARACTERS = 600


class Outcome(StrEnum):
    DONE = "Done"
    NOT_DONE = "Not done"
    PARTLY_DONE = "Partly done"
    UNKNOWN = "Outcome unknown"


def telling_of(cards: list[Card]) -> Telling | None:
    """What holds for a whole message. A choice that was made for only some of its cards counts for none."""
    offers = [card.telling for card in cards if card.telling]
    if not offers or len(offers) < len(cards):
        return None
    unchosen = [each for each in offers if each.state is TellingState.OFFERED]
    is_private = any(each.is_private for each in offers)
    return replace((unchosen or offers)[0], is_private=is_private)


def sentence(outcome: Outcome, telling: Telling, cards: list[Card]) -> str:
    if len(cards) > NAMED_AT_MOST:
        return f"{outcome} for {telling.asker}: {counted(len(cards), 'action')}."
    summaries = (blocks.revealed(one_line(card.summary)).removesuffix(".") for card in cards)
    named = (clip(each[:1].lower() + each[1:], SENTENCE_CHARACTERS // len(cards)) for each in summaries)
    return f"{outcome} for {telling.asker}: {'; '.join(named)}."


def outcome_of(cards: list[Card], calls: dict[str, Call]) -> Outcome | None:
    """`None` while a call is open, and for good if a newer card has taken one over, since that may yet be done."""
    own = [calls[card.call] for card in cards]
    if any(call.is_open for call in own) or _is_outdated(cards, calls):
        return None
    if any(call.state is CallState.UNKNOWN for call in own):
        return Outcome.UNKNOWN
    if not (done := [call for call in own if call.state is CallState.DONE]):
        return Outcome.NOT_DONE
    return Outcome.PARTLY_DONE if len(done) < len(own) or any(map(is_partly_sent, done)) else Outcome.DONE


def is_due(cards: list[Card], calls: dict[str, Call]) -> bool:
    telling = telling_of(cards)
    return telling is not None and telling.state is TellingState.CHOSEN and outcome_of(cards, calls) is not None


def draw(cards: list[Card], calls: dict[str, Call]) -> list[Block]:
    """The foot of the asker's own message."""
    if (telling := telling_of(cards)) is None:
        return []
    where, waiting = telling.where, [card for card in cards if card.state is CardState.WAITING]
    if telling.state is TellingState.TOLD and (outcome := outcome_of(cards, calls)):
        return [blocks.small_print(f"The thread in {where} was told: “{sentence(outcome, telling, cards)}”")]
    if telling.state is TellingState.REFUSED or _is_outdated(cards, calls):
        return [] if telling.state is TellingState.OFFERED else [blocks.small_print(f"{where} was not told.")]
    if telling.state is TellingState.CHOSEN:
        undo = [blocks.button(f"Don't tell {where}", DO_NOT_TELL, cards[0].notice)] if waiting else []
        return [*_promise(f"The thread in {where} will be told", telling, cards), *blocks.actions(*undo)]
    if not waiting:
        return []
    if all(card.needs_second_person for card in waiting):
        label, action = f"Tell {where} how it ends", TELL
    else:
        label, action = f"Approve and tell {where}", APPROVE_AND_TELL
    return [*offer(telling, cards), *blocks.actions(blocks.button(label, action, cards[0].notice))]


def offer(telling: Telling, cards: list[Card]) -> list[Block]:
    return _promise(f"Only if you choose to tell {telling.where}, its thread will be told", telling, cards)


def _promise(opening: str, telling: Telling, cards: list[Card]) -> list[Block]:
    otherwise = f"“{Outcome.NOT_DONE}”, “{Outcome.PARTLY_DONE}” or “{Outcome.UNKNOWN}”"
    told = f"{opening}: “{sentence(Outcome.DONE, telling, cards)}” If it ends otherwise, that begins {otherwise}."
    readers = Readers(**telling.readers)
    warning = f"⚠️ {who_reads(telling.where, readers)}"
    if telling.is_private:
        warning += " That sentence may name something that they can't otherwise read."
    is_worth_a_warning = telling.is_private or {"guests", "outsiders"} & {*readers.kinds}
    return [blocks.small_print(told), *([blocks.small_print(warning)] if is_worth_a_warning else [])]


def _is_outdated(cards: list[Card], calls: dict[str, Call]) -> bool:
    """After a restore too, since the thread may have been told since the backup."""
    return any(
        card.state is CardState.UNKNOWN
        or calls[card.call].approval != card.id
        or calls[card.call].end_reason is EndReason.REPLACED
        for card in cards
    )
