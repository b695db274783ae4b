"""What was entered in a form, and the edits that follow from it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from bot.admin.actor import Edit
from bot.errors import Problem
from bot.slack.blocks import Block
from handlers.slack.interactions import Submission, WrongField


class Entries:
    def __init__(self, submitted: Submission) -> None:
        self._submitted = submitted
        self.is_changed = submitted.is_changed
        self.edits: list[Edit] = []
        """They are committed together, once the whole form has been read."""
        self.shown_once: list[Block] = []
        """What the form shows once it is submitted, such as a secret or an answer. It is stored nowhere."""

    def texts(self) -> dict[str, str]:
        """The text of each field, in the form's order."""
        return {field: self.text(field) for field in self._submitted.fields}

    def choices(self, field: str) -> list[str]:
        return self._submitted.fields.get(field, [])

    def text(self, field: str) -> str:
        return self._submitted.text(field).strip()

    def merged(self, field: str, current: Iterable[str]) -> list[str]:
        """This person's additions and removals, applied to what another admin may have changed meanwhile."""
        before, after = self._submitted.initial[field], self._submitted.fields[field]
        kept = [each for each in current if each in after or each not in before]
        return list(dict.fromkeys([*kept, *(each for each in after if each not in before)]))

    @contextmanager
    def about(self, field: str) -> Iterator[list[Edit]]:
        """A `Problem` is shown beside this field, whether it is raised here or by one of these edits."""
        edits: list[Edit] = []
        with _blaming(field):
            yield edits
        self.edits += [_blaming(field)(edit) for edit in edits]


@contextmanager
def _blaming(field: str) -> Iterator[None]:
    try:
        yield
    except Problem as problem:
        raise WrongField(field, str(problem)) from None
