"""Suggested messages, and a huddle, that show the promises in two minutes."""

from handlers.demo import screenshot
from sandbox import Suggestion


def tour(*, has_model: bool) -> list[Suggestion]:
    def step(title: str, note: str, person: str, channel: str, typed: str, spoken: str) -> Suggestion:
        text = spoken if has_model else typed
        return Suggestion(title, note, person, channel, text if channel == "dm" else f"@Behalf {text}")

    def request(person: str, typed: str, spoken: str) -> tuple[str, str]:
        return person, f"Behalf, {spoken if has_model else typed}"

    return [
        step(
            "Ask where you work",
            "Priya can edit the launch project, so the task is made on the spot. Ravi is told by DM.",
            "priya",
            "launch",
            'tasks_create project=launch title="Brief the sales team" assignee=Ravi due=friday',
            "add a launch task for Ravi to brief the sales team, due Friday",
        ),
        step(
            "It sees what you see",
            "Behalf opens Ravi's screenshot. With a model, it tells Priya what the error says.",
            "priya",
            "launch",
            f"attachment_read name={screenshot.FILE_ID}",
            "what is the error in Ravi's screenshot above?",
        ),
        step(
            "Search Slack",
            "Each hit has its link. Ravi is not in #leadership, so what was said there is not among them.",
            "ravi",
            "dm",
            "slack_search query=board",
            "What has been said in Slack about the board?",
        ),
        step(
            "More than text",
            "Charts, tables and files come back in Slack. With a model, attach a sheet and ask for its totals.",
            "priya",
            "dm",
            'chart_show kind=bar title="Sign-ups by month" labels=April,May,June series=120,180,260',
            "Chart our sign-ups: 120 in April, 180 in May and 260 in June",
        ),
        step(
            "No borrowed access",
            "Ravi can only read the launch project, so Behalf can't add a task for him.",
            "ravi",
            "launch",
            'tasks_create project=launch title="Move the launch date"',
            "add a launch task to move the launch date",
        ),
        step(
            "No approval, no action",
            "Nothing is sent until Priya says so. Press Approve, then open Caught mail.",
            "priya",
            "dm",
            'email_send to=dana@press.example subject="Launch briefing" body="Are you free on Monday at 10?"',
            "Email dana@press.example to ask whether she is free for a launch briefing on Monday at 10",
        ),
        step(
            "A channel can't approve",
            "Deleting needs approval. Press Continue in DM, then open the DM with Behalf to approve or deny it.",
            "priya",
            "launch",
            "tasks_delete task=launch-3",
            "delete launch-3",
        ),
        step(
            "No wider audience",
            "Not everyone here may read the budget. Open the DM with Behalf: Maya has it there, and can press Share.",
            "maya",
            "general",
            "docs_read project=board title=Budget",
            "what does the Budget document in the board project say?",
        ),
        step(
            "Never means never",
            "A rule forbids mail to competitor.example, even for an admin. Details shows the decision.",
            "maya",
            "dm",
            'email_send to=ceo@competitor.example subject="Our plan" body="We launch next month."',
            "Email ceo@competitor.example that we launch next month",
        ),
        step(
            "Guests see what is shared",
            "Gus is a contractor. He sees the website project's task, and nothing of launch or board.",
            "gus",
            "dm",
            "tasks_list",
            "List all the tasks that you can find",
        ),
        step(
            "A connected app",
            "The helpdesk is an MCP server, behind the same gate. Ticket 2 tries to give orders to whoever reads it.",
            "ravi",
            "dm",
            "helpdesk_list_tickets",
            "What do the open helpdesk tickets say?",
        ),
        Suggestion(
            "Each voice, its own access",
            "After the huddle, Priya's task is made and Ravi's is not. Her email waits in her DM. "
            + ("The huddle ends in notes." if has_model else "Without a model, its notes show only who spoke."),
            "priya",
            "launch",
            "@Behalf",
            huddle=[
                ("ravi", "The video is done, so we can show it on Thursday."),
                request(
                    "priya",
                    "tasks_create project=launch title=Book the demo room assignee=me",
                    "add a launch task for me to book the demo room.",
                ),
                request(
                    "ravi",
                    "tasks_create project=launch title=Order the launch cake",
                    "add a launch task to order the launch cake.",
                ),
                request(
                    "priya",
                    "email_send to=dana@press.example subject=Demo body=Join us on Thursday.",
                    "email dana@press.example to invite her to the demo on Thursday.",
                ),
                ("ravi", "Agreed, Thursday it is. I'll rehearse the demo the day before."),
                request("priya", "huddle_take_notes", "take notes and give us the action items."),
            ],
        ),
        Suggestion(
            "Know your own access",
            "What Behalf can do for Ravi, in each place. Now try your own: /behalf help lists the commands.",
            "ravi",
            "dm",
            "/behalf whoami",
        ),
        Suggestion(
            "Everything in one place",
            "Maya's tasks and requests. Press Admin for agents, grants, connections and rules.",
            "maya",
            home=True,
        ),
    ]
