"""A step as a run: the same one when it is previewed and when it fires."""

from bot.automations import templates
from bot.automations.program import Program
from bot.runs.start import Request
from policy.facts import Surface
from storage.runs import Run


def step_run(principal: str, program: Program, number: int, text: str, firing: str) -> Run:
    """Not yet stored. Only what the author wrote counts as their own words."""
    step = program.steps[number - 1]
    request = Request.now(f"step:{firing}:{number}", principal, Surface.AUTOMATION, text, program.agent)
    run = request.as_run(f"automation:{firing}")
    run.firing, run.unattended = firing, program.unattended
    run.written = " ".join(templates.texts_in(templates.filled(step.agent or step.input, lambda _name: "…")))
    run.reply_in = program.reply_in if number == len(program.steps) else None
    return run
