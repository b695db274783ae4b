"""The forms that `/behalf` opens or offers, beside its usage, when words are left out."""

from dataclasses import dataclass

from bot.admin.actor import Actor
from bot.errors import Problem
from bot.slack import blocks
from bot.slack.blocks import Block
from handlers.commands.words import Words
from handlers.slack.home.layout import CONTROLS
from handlers.slack.home.section import Form
from storage.policies import DEFAULT_AGENT

FORMS = {each.words: each for each in CONTROLS.values() if isinstance(each, Form) and each.words}


@dataclass(frozen=True)
class FormOffer:
    form: Form
    args: list[str]
    is_bare: bool
    """Nothing follows the command's name, so the form loses nothing that was typed."""


def form_for(typed: list[str], actor: Actor) -> FormOffer | None:
    words = Words(typed)
    try:
        agent = actor.require_agent((words.option("agent") or DEFAULT_AGENT).lower())
    except Problem:
        return None
    form = FORMS.get(" ".join(words.left[:2]).lower())
    if form is None or (form.for_admins and not actor.is_admin):
        return None
    return FormOffer(form, [agent] * form.per_agent, is_bare=len(words.left) == 2)


def form_buttons(*offers: FormOffer | None) -> list[Block]:
    return blocks.actions(*(each.form.button(each.form.title, *each.args) for each in offers if each))


def every_form_button(actor: Actor) -> list[Block]:
    return form_buttons(*(form_for(words.split(), actor) for words in FORMS))
