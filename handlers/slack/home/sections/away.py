"""An approver says that they are away, and who stands in. An admin can say it for anyone."""

from datetime import timedelta

from bot.admin import absences
from bot.approvals.absences import current, day_in_words, described
from bot.slack import blocks, fields
from bot.slack.blocks import Block
from bot.slack.outbox import Outbox
from handlers.slack.home.entries import Entries
from handlers.slack.home.section import Section
from handlers.slack.home.visit import Visit
from handlers.slack.home.who_fields import picked
from policy import principals

DAYS_OFFERED = 90
ABSENCES_SHOWN = 10

section = Section(position=65)


@section.summary
async def summary(visit: Visit) -> list[Block]:
    me = visit.access.person
    shown = [each for each in current(visit.policy).values() if me.is_admin or me.id in (each.person, each.deputy)]
    has_cards = visit.policy.approvers or visit.policy.automations
    if not shown and not (has_cards and await absences.may_be_away(visit.actor, me)):
        return []
    shown.sort(key=lambda each: each.person != me.id)
    content = blocks.row("Going away?", "Name a deputy, so that no card waits for you.", away.button("Set time away"))
    for absence in shown[:ABSENCES_SHOWN]:
        (line,) = await described(visit.directory, visit.policy, [absence])
        may_end = me.is_admin or absence.person == me.id
        content += blocks.row(line, "", *[back.button("End time away", absence.person)] * may_end)
    if len(shown) > ABSENCES_SHOWN:
        content.append(blocks.small_print(f"And {len(shown) - ABSENCES_SHOWN:,} more: /behalf approvers list"))
    return [blocks.header("Time away"), *content]


@section.form("Time away", words="approvers away")
async def away(visit: Visit) -> list[Block]:
    me = visit.access.person
    days = (me.today() + timedelta(offset) for offset in range(DAYS_OFFERED))
    last_day = fields.select("day", {day.isoformat(): day_in_words(day) for day in days})
    allowed = "Any full member." if me.is_admin else "An admin, another approver, or someone whom the admins allow."
    deputy, person = (fields.conversation(name, people=True) for name in ("deputy", "person"))
    return [
        blocks.small_print("Until that day ends, the deputy gets the approval cards and may decide them."),
        fields.labelled("Last day away", last_day, hint="For a later day: /behalf approvers away until DAY"),
        fields.labelled("Deputy", deputy, hint=allowed, optional=True),
        *[fields.labelled("Who is away", person, hint="Leave it empty for yourself.", optional=True)] * me.is_admin,
    ]


@away.saves
async def save(visit: Visit, entries: Entries, outbox: Outbox) -> None:
    actor, other, named = visit.actor, entries.choices("person"), entries.text("deputy")
    with entries.about("person" if other else "day"):
        person = await absences.whose(actor, await picked(visit, other[0]) if other else None)
    with entries.about("deputy"):
        deputy = await absences.checked_deputy(actor, person, await picked(visit, named)) if named else None
    with entries.about("day") as edits:
        day = absences.last_day(entries.text("day"), person)
        edits.append(await absences.go_away(actor, outbox, person, day, deputy))


@section.action
async def back(visit: Visit, user_id: str, outbox: Outbox) -> str:
    person = await absences.whose(visit.actor, principals.user(user_id))
    return await visit.commit(absences.come_back(visit.actor, outbox, person))
