"""Errors whose message is written for the person, and may be shown as it is."""


class Problem(Exception):
    """Something was not done. The message says why, and what to do next."""


class NoAccess(Problem):
    """The person cannot reach this. Missing and forbidden read the same."""


class OutcomeUnknown(Problem):
    """An outside change may or may not have happened."""
