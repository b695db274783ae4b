"""Reads Slack's error code from a call that must fail."""

import pytest
from slack_sdk.errors import SlackApiError


async def error_of(call):
    with pytest.raises(SlackApiError) as raised:
        await call
    return raised.value.response["error"]
