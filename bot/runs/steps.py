"""Where other packages join a run. Each of these is one step of `Runner.advance`."""

from abc import ABC, abstractmethod

from bot.access.access import Access
from storage.runs import Run


class ReadsMessage(ABC):
    """Comes before a Slack message is read as a request."""

    @abstractmethod
    async def read_message(self, run: Run, access: Access) -> bool:
        """True if it has ended the run. Otherwise the run goes on, with whatever this has changed in it."""


class FollowsStep(ABC):
    """Comes after each job of a run that is an automation's step."""

    @abstractmethod
    async def advance(self, firing_id: str) -> None:
        """The step may have ended."""

    @abstractmethod
    async def give_up(self, firing_id: str) -> None:
        """An outage has ended the step."""
