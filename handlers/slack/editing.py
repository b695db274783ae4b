"""The Edit button of a card, and its form."""

from bot.access.access import People
from bot.approvals import cards
from bot.approvals.approvals import Approvals
from bot.approvals.deciding import Deciding
from bot.approvals.drafts import Box, Draft, fit_a_form
from bot.errors import Problem
from bot.gate.editing import Editing, NotSaved
from bot.gate.judge import Judge
from bot.slack import blocks, fields
from bot.slack.api import SlackApi
from bot.slack.blocks import Block
from bot.slack.sender import Modal, send
from bot.wording import clip, one_line, some
from handlers.slack.home.review import card_for
from handlers.slack.interactions import Click, Interactions, Submission, WrongField
from storage.database import Database

TITLE = "Edit"
CHOOSE, FROM_REVIEW = "choose_draft", "edit_in_review"
NOTHING_TO_EDIT = "This has no text that can be edited here. Tell me in a message what to change."


def listen(
    on: Interactions,
    db: Database,
    api: SlackApi,
    people: People,
    judge: Judge,
    approvals: Approvals,
    deciding: Deciding,
) -> None:
    editing = Editing(db, people, judge, approvals, deciding)

    @on.click(cards.EDIT)
    @on.click(CHOOSE)
    async def open_form(click: Click) -> None:
        drafts = [draft for draft in await editing.drafts(click.subject, click.person) if draft.boxes]
        if not drafts:
            raise Problem(NOTHING_TO_EDIT)
        if fit_a_form([box.text for draft in drafts for box in draft.boxes]) and len(drafts) <= 10:
            form = FROM_REVIEW if click.view and click.action == cards.EDIT else cards.EDIT
            await send(api, Modal(TITLE, click.trigger_id, click.view, ("Save", form, click.subject)), _form(drafts))
        else:
            await on.show_page(click, cards.EDIT, TITLE, [each for draft in drafts for each in _choice(draft)])

    async def save(form: Submission) -> list[str]:
        typed = {name: form.text(name) for name in form.fields if form.is_changed(name)}
        try:
            return [card.id for card in await editing.save(form.subject, form.person, typed)]
        except NotSaved as refusal:
            raise WrongField(refusal.box, str(refusal)) from None

    @on.submit(cards.EDIT)
    async def save_and_close(form: Submission) -> None:
        await save(form)

    @on.submit(FROM_REVIEW)
    async def save_and_review(form: Submission) -> list[Block]:
        [card_id] = await save(form) or [form.subject]
        return (await card_for(db, deciding, card_id, form.person))[2]


def _form(drafts: list[Draft]) -> list[Block]:
    content = []
    for number, draft in enumerate(drafts, 1):
        suffix = f" ({number})" if len(drafts) > 1 else ""
        content += [_summary(draft), *(_input(box, box.label + suffix) for box in draft.boxes)]
        if draft.too_long:
            left = some(draft.too_long, at_most=5)
            content.append(blocks.small_print(f"Too long to edit here, and kept unchanged: {left}."))
    return [*content, blocks.small_print("Saving runs nothing. You get a new card with your text, to approve.")]


def _input(box: Box, label: str) -> Block:
    is_prose = not box.is_list and (len(box.text) > 60 or "\n" in box.text or box.path[-1] not in ("subject", "title"))
    element = fields.text(box.name, box.text, multiline=is_prose)
    return fields.labelled(label, element, hint="Put commas between them." * box.is_list, optional=True)


def _choice(draft: Draft) -> list[Block]:
    beginning = clip(" · ".join(one_line(box.text[:100]) for box in draft.boxes[:5]), 200)
    button = blocks.button(TITLE, f"{CHOOSE}.{draft.card.id}", draft.card.id)
    return [_summary(draft), blocks.small_print(beginning or "…"), *blocks.actions(button)]


def _summary(draft: Draft) -> Block:
    return blocks.sentence(clip(one_line(draft.card.summary), 300))
