"""The two steps of `Runner.advance` that other packages supply: huddles one, and automations the other."""

from abc import ABC, abstractmethod

from bot.access.access import Access
from storage.runs import Run


class ReadsMessage(ABC):
    """The step that comes before a Slack message is read as a request."""

    @abstractmethod
    async def read_message(self, run: Run, access: Access) -> bool:
        """Returns True if it has ended the run. Otherwise the run goes on, with any changes made to it here."""


class FollowsStep(ABC):
    """The step that comes after each job of a run that belongs to an automation."""

    @abstractmethod
    async def advance(self, firing_id: str) -> None:
        """Go on with the automation, if its current run has ended."""

    @abstractmethod
    async def give_up(self, firing_id: str) -> None:
        """Fail the automation, because a long outage has ended its current run."""
