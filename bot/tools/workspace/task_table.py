"""Keeps a long list of tasks as a table, so that the model can send or count it without retyping it."""

from dataclasses import replace

from bot.reading.converter.computing import exact_csv
from bot.slack.identity import Person
from bot.tools.tool import Caller, NewFile, Result
from bot.wording import counted
from storage.content import Text
from storage.tasks import Task

FEWEST_ROWS, MOST_ROWS = 10, 5000
MOST_CHARACTERS = 5_000_000
HEADER = ("task", "project", "title", "status", "assignee", "due", "notes")


def is_of_use(caller: Caller) -> bool:
    """Only a model can go on to use an attachment."""
    return caller.run is not None and not caller.situation.is_command


def kept_with(result: Result, caller: Caller, found: list[Task], people: dict[str, Person]) -> Result:
    if not (caller.call and is_of_use(caller)) or len(found) < FEWEST_ROWS:
        return result
    if len(found) > MOST_ROWS or sum(len(task.notes) for task in found) > MOST_CHARACTERS:
        return replace(result, more=(Text("(The list is too large to keep as a table. Narrow it.)", result.sources),))
    rows = [HEADER, *(_row(task, people) for task in found)]
    text = "".join(exact_csv.line_of(map(exact_csv.field_of, row)) for row in rows)
    shape = f"a table of {counted(len(found), 'row')}"
    file = NewFile(f"{caller.call.file_stem}.csv", text, text.encode("utf-8-sig"), shape)
    note = (
        f'(The whole list is kept as the attachment "{file.name}", {shape} ({", ".join(HEADER)}), '
        "for python_run or attachment_send.)"
    )
    return replace(result, more=(Text(note, result.sources),), files=(file,))


def _row(task: Task, people: dict[str, Person]) -> tuple[object, ...]:
    assignee = people[task.assignee].name if task.assignee in people else task.assignee
    return task.name, task.project, task.title, task.status.value, assignee, task.due, task.notes or None
