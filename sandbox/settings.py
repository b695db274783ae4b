"""What a test may change while the sandbox runs."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(slots=True)
class Settings:
    """Times are in seconds, and are Slack's own except for the retry delays."""

    rate_limits: bool = False
    uploads: bool = True
    share_delay: float = 0
    """Slack scans an app's file before it shares it."""
    page_size: int = 200
    retry_delays: Sequence[float] = (0.05, 1, 5)
    ack_timeout: float = 3
    trigger_lifetime: float = 3
    response_url_lifetime: float = 30 * 60
    refused_blocks: Sequence[str] = ()
    """The types of block that the workspace's plan lacks, such as `data_table`."""
