"""Errors whose message is written for the person, and may be shown as it is."""


class Problem(Exception):
    """Something was not done. The message says why, and what to do next."""


class Mistake(Problem):
    """The words don't fit the command, so its usage is shown with this."""


class NoAccess(Problem):
    """The person cannot reach this. The message is the same whether it is missing or forbidden."""


class OutcomeUnknown(Problem):
    """An outside change may or may not have happened."""


class RequestRefused(Problem):
    """A model's provider turned a request down, and might take it with less in it."""


class ContextTooLong(Problem):
    """A request holds more than the model can read."""
