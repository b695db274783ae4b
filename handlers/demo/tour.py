"""Suggested messages that show the promises in two minutes."""

from sandbox import Suggestion


def tour(*, has_model: bool) -> list[Suggestion]:
    def step(title: str, note: str, person: str, channel: str, typed: str, spoken: str) -> Suggestion:
        text = spoken if has_model else typed
        return Suggestion(title, note, person, channel, text if channel == "dm" else f"@Behalf {text}")

    return [
        step(
            "Ask where you work",
            "Priya can edit launch, so it's done in place. Ravi is told by DM.",
            "priya",
            "launch",
            'tasks_create project=launch title="Brief the sales team" assignee=Ravi due=friday',
            "add a launch task for Ravi to brief the sales team, due Friday",
        ),
        step(
            "No borrowed access",
            "Ravi can only read launch, so the same request is refused.",
            "ravi",
            "launch",
            'tasks_create project=launch title="Move the launch date"',
            "add a launch task to move the launch date",
        ),
        step(
            "No approval, no action",
            "Email waits on a card. Press Approve, then open Caught mail.",
            "priya",
            "dm",
            'email_send to=dana@press.example subject="Launch briefing" body="Are you free on Monday at 10?"',
            "Email dana@press.example to ask whether she is free for a launch briefing on Monday at 10",
        ),
        step(
            "A channel can't approve",
            "Deleting asks, so it isn't done here. Press Continue in DM.",
            "priya",
            "launch",
            "tasks_delete task=launch-3",
            "delete launch-3",
        ),
        step(
            "No wider audience",
            "The budget is private, so Maya gets it by DM, with Share.",
            "maya",
            "general",
            "docs_read project=board title=Budget",
            "what does the Budget document in the board project say?",
        ),
        step(
            "Never wins",
            "A rule forbids mail to rival.example, even for an admin.",
            "maya",
            "dm",
            'email_send to=ceo@rival.example subject="Our plan" body="We launch next month."',
            "Email ceo@rival.example that we launch next month",
        ),
        step(
            "Guests see what is shared",
            "Gus gets his own project's tasks and no others. Details shows why.",
            "gus",
            "dm",
            "tasks_list",
            "List all the tasks that you can find",
        ),
        Suggestion(
            "Know your own access",
            "What Behalf can do for Ravi, in each place.",
            "ravi",
            "dm",
            "/behalf whoami",
        ),
    ]
