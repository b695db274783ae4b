"""Runs each spoken request as its speaker, or first asks them to confirm it with That was me."""

import time

import sqlalchemy as sa

from bot.access.access import Access
from bot.errors import Problem
from bot.huddles.addressing import Heard
from bot.huddles.addressing.commands import takes_back
from bot.huddles.repeats import settle_repeats
from bot.huddles.talk import Talk
from bot.jobs import Job, Jobs
from bot.models.models import Models
from bot.runs.buttons.offers import Change, offer_button
from bot.runs.context.passing import was_in_passing
from bot.runs.conversations import conversation_of
from bot.runs.replies.reports import HEARD_AGAIN, show_confirmation
from bot.runs.start import Ended, Request, start_run
from bot.runs.typed_commands import looks_typed
from bot.slack import blocks
from bot.slack.markup import escape, unescape
from bot.slack.outbox import Address, Outbox
from bot.wording import clip
from policy import principals
from policy.facts import Mark
from policy.sources import Source
from storage.base import Json, new_id
from storage.content import Role
from storage.database import Database
from storage.huddles import Attribution, Spoken
from storage.notices import Offer, OfferKind
from storage.origins import FromSpeech, ToReport
from storage.policies import Agent
from storage.runs import Run, is_dm
from storage.transaction import Transaction

REQUEST_LIMIT = 100
NAME_CHARACTERS = 80
NOT_RUN = "If it was you, and meant for me, I'll do it with your access. If not, ignore this: nothing has run."
MAY_HAVE_RUN = "I may have done this already, in other words. Check the thread, and press only if it is still to do."


class SpokenRequests:
    def __init__(self, db: Database, jobs: Jobs, outbox: Outbox, models: Models, *, confirm_all: bool) -> None:
        self._db = db
        self._jobs = jobs
        self._outbox = outbox
        self._models = models
        self._confirm_all = confirm_all

    def answerable(self, tx: Transaction, heard: list[Heard]) -> list[Heard]:
        """With no model to tell a request from talk about Behalf, only a plain call is answered."""
        has_model = self._models.default or any(agent.model for agent in tx.all(Agent))
        return [each for each in heard if has_model or each.is_plain_call]

    def take(self, tx: Transaction, talk: Talk, heard: list[Heard], *, where: str = "") -> int:
        """Queue the runs in spoken order, and then their report. Returns how many requests were new."""
        is_here = Spoken.conversation == talk.conversation
        earlier = [] if is_dm(talk.to.channel) else tx.all(Spoken, is_here, order_by=[Spoken.id])
        new = _unseen(tx, [self._as_row(talk, each) for each in heard])
        ran = tx.all(Run, Run.id.in_([each.run for each in earlier if each.run])) if new and earlier else []
        repeats = settle_repeats(new, earlier, {run.id for run in ran if was_in_passing(run)})
        for old in repeats.superseded:
            tx.update(Spoken, Spoken.id == old.id, attribution=Attribution.REPEAT)
            show_confirmation(tx, self._outbox, old, HEARD_AGAIN)

        report = new_id()
        wanted = {_key(talk, each): each for each in self.answerable(tx, heard) if not _is_idle_talk(talk, each)}
        for spoken in new:
            if spoken.key not in wanted:
                spoken.attribution = Attribution.UNATTRIBUTED
            elif _is_reported(talk, wanted[spoken.key], spoken.attribution):
                spoken.report = report
            if spoken.attribution is Attribution.RUN:
                self._start(tx, spoken)
            elif spoken.attribution is Attribution.UNCONFIRMED:
                self._ask_speaker(tx, spoken, talk, where, doubted=spoken.id in repeats.doubted)
            tx.insert(spoken)
        if news := sum(spoken.report is not None for spoken in new):
            self._jobs.enqueue(tx, Job.REPORT, report, lane=talk.conversation)
        return news

    async def confirm(self, access: Access, about: Json) -> Change:
        """Handles the button That was me."""
        spoken = await self._db.read(lambda tx: tx.get(Spoken, about["spoken"]))
        if spoken is None:
            raise Problem("That line is too old to run. Ask me again.")
        can_see_it = not is_dm(spoken.channel) and await access.is_in(principals.channel(spoken.channel or ""))

        def change(tx: Transaction) -> str:
            is_waiting = Spoken.attribution == Attribution.UNCONFIRMED
            if not tx.update(Spoken, Spoken.id == spoken.id, is_waiting, attribution=Attribution.RUN):
                return "I had this from another transcript too, and have dealt with it."
            show_confirmation(tx, self._outbox, spoken, f"{spoken.name} confirmed it.")
            if not can_see_it:
                # They cannot see that conversation, so they get none of its other lines, and are answered by DM.
                spoken.channel = spoken.thread = None
                spoken.quotes = tuple(quote for quote in spoken.quotes if quote.role is Role.AFTER)
                spoken.conversation = conversation_of(tx, access.person.id, None, None, time.time())
            self._start(tx, spoken)
            report = new_id()
            moved = {"channel": spoken.channel, "thread": spoken.thread, "by_member": access.person.is_member}
            tx.update(Spoken, Spoken.id == spoken.id, run=spoken.run, report=report, contact=spoken.speaker, **moved)
            self._jobs.enqueue(tx, Job.REPORT, report, lane=spoken.conversation)
            return f"Confirmed. I'll answer {'in that thread' if can_see_it else 'here'}."

        return change

    def _as_row(self, talk: Talk, heard: Heard) -> Spoken:
        person = talk.people.get(heard.speaker)
        proven = heard.speaker in talk.proven
        if person is None or not (proven or person.has_authority):
            attribution = Attribution.UNATTRIBUTED
        elif proven and not (self._confirm_all and person.has_authority):
            attribution = Attribution.RUN
        else:
            attribution = Attribution.UNCONFIRMED
        writer = talk.sender or (person if proven else None)
        return Spoken(
            key=_key(talk, heard),
            transcript=talk.transcript,
            attribution=attribution,
            conversation=talk.conversation,
            channel=talk.to.channel,
            thread=talk.to.thread,
            contact=talk.to.person,
            speaker=person.id if person else None,
            name=clip(talk.name_of(heard.speaker), NAME_CHARACTERS),
            by_member=writer is not None and writer.is_member,
            said=heard.said,
            text=heard.text,
            quotes=tuple(talk.quotes_for(heard)),
        )

    def _start(self, tx: Transaction, spoken: Spoken) -> None:
        # No model reads what was said after a typed command, so a retraction is looked for here.
        is_taken_back = looks_typed(spoken.text) and any(map(takes_back, _said_next(spoken)))
        ended = Ended(outcome=blocks.paragraph("Taken back, so I did nothing.")) if is_taken_back else None
        spoken.run = start_run(tx, self._jobs, _request(spoken), ended).id

    def _ask_speaker(self, tx: Transaction, spoken: Spoken, talk: Talk, where: str, *, doubted: bool) -> None:
        offer = Offer(kind=OfferKind.CONFIRM, person=spoken.speaker or "", about={"spoken": spoken.id})
        source = f"A transcript that {talk.sender} sent me" if talk.sender else f"The huddle in {where}"
        # The speaker is shown every word that would run with their access.
        line = blocks.revealed("\n".join([spoken.said, *_said_next(spoken)]))
        content = [
            *blocks.paragraph(f"{source} has this under your name:"),
            *blocks.preformatted(line),
            blocks.small_print(MAY_HAVE_RUN if doubted else NOT_RUN),
            *blocks.actions(offer_button(offer)),
        ]
        unproven = Source("dm", offer.person, "a line under your name", Mark.OUTSIDE)
        self._outbox.post(tx, Address(offer.person), content, offers=[offer], sources=frozenset([unproven]))


def _key(talk: Talk, heard: Heard) -> str:
    return f"{talk.key}:{heard.key}"


def _is_reported(talk: Talk, heard: Heard, attribution: Attribution) -> bool:
    """What may be mere talk stays out of a huddle's thread until its speaker says that it was meant for Behalf."""
    if attribution is Attribution.UNCONFIRMED:
        return heard.is_plain_call or talk.sender is not None
    return attribution is not Attribution.REPEAT


def _is_idle_talk(talk: Talk, heard: Heard) -> bool:
    """No model judges the words of someone for whom nothing can run, so only a plain call of theirs is answered."""
    person = talk.people.get(heard.speaker)
    return talk.sender is None and not heard.is_set_off and not (person and person.has_authority)


def _unseen(tx: Transaction, requests: list[Spoken]) -> list[Spoken]:
    """Leaves out requests that were taken before. Runs are checked too, as they outlive `Spoken` rows."""
    by_run = {_request(each).key: each.key for each in requests}
    seen = set(tx.connection.scalars(sa.select(Spoken.key).where(Spoken.key.in_(by_run.values()))))
    seen.update(by_run[key] for key in tx.connection.scalars(sa.select(Run.key).where(Run.key.in_(by_run))))
    return [each for each in requests if each.key not in seen]


def _request(spoken: Spoken) -> Request:
    return Request(
        key=f"spoken:{spoken.key}",
        principal=spoken.speaker or "",
        origin=FromSpeech(),
        text=escape(spoken.text if looks_typed(spoken.text) else spoken.said),
        reply_to=ToReport(),
        conversation=spoken.conversation,
        channel=spoken.channel,
        thread=spoken.thread,
        quotes=spoken.quotes,
    )


def _said_next(spoken: Spoken) -> list[str]:
    return [unescape(quote.text) for quote in spoken.quotes if quote.role is Role.AFTER]
