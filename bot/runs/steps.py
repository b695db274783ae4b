"""The steps of `Runner.advance` that huddles and automations supply."""

from abc import ABC, abstractmethod

from bot.access.access import Access
from bot.runs.state import RunState
from storage.runs import Run


class ReadsMessage(ABC):
    """The step that comes before a Slack message is read as a request."""

    @abstractmethod
    async def read_message(self, run: Run, access: Access) -> bool:
        """Returns True if it has ended the run. Otherwise the run goes on, with any changes made to it here."""


class TakesMinutes(ABC):
    """The steps of the runs that write a huddle's minutes, and that make its action items."""

    @abstractmethod
    async def write_minutes(self, state: RunState) -> None:
        """Takes the place of an answer once the run has read its huddle. It ends the run, or raises `Problem`."""

    @abstractmethod
    async def after_job(self, run: Run) -> None:
        """Brings the minutes up to date, if the run has ended."""


class FollowsStep(ABC):
    """The step that comes after each job of a run that belongs to an automation."""

    @abstractmethod
    async def advance(self, firing_id: str) -> None:
        """Go on with the automation, if its current run has ended."""

    @abstractmethod
    async def give_up(self, firing_id: str) -> None:
        """Fail the automation, because a long outage has ended its current run."""
