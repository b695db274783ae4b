"""Slack's Web API, with its failures sorted into those that may pass and those that will not."""

import asyncio
import time
from typing import Any
from urllib.parse import urlsplit
from urllib.request import proxy_bypass

import aiohttp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from bot.errors import Problem
from bot.telemetry import SLACK_CALLS
from storage.base import Json

LOOPBACK = ("localhost", "127.0.0.1", "::1")
TIMEOUT_SECONDS = 15
READ_ATTEMPTS = 4
CALM_SECONDS = 5
LONGEST_WAIT_SECONDS = 60
PASSING_ERRORS = {"internal_error", "fatal_error", "service_unavailable", "request_timeout", "ratelimited"}
# A bad token says nothing about the person or message at hand, and the operator can mend it.
TOKEN_ERRORS = {"invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive"}


class SlackUnavailable(Problem):
    """No usable answer came. Unless `retry_after` is set, a write may have taken effect."""

    def __init__(self, cause: str, retry_after: float | None = None) -> None:
        super().__init__("Slack didn't answer when I checked who can do and see what. Try again in a moment.")
        self.cause = cause
        self.retry_after = retry_after


class SlackRefused(Problem):
    def __init__(self, code: str) -> None:
        super().__init__(f"Slack refused me ({code}). An admin can run behalf doctor to see why.")
        self.code = code


class SlackApi:
    def __init__(self, token: str, url: str, session: aiohttp.ClientSession) -> None:
        self._session = session
        self._throttled_until = 0.0
        # The SDK's own retry repeats a post whose answer was lost, so retries are ours.
        self.client = AsyncWebClient(token, url, TIMEOUT_SECONDS, session=session, retry_handlers=[])
        # The SDK takes HTTPS_PROXY from the environment, but knows nothing of NO_PROXY or loopback.
        host = urlsplit(url).hostname or ""
        if host in LOOPBACK or proxy_bypass(host):
            self.client.proxy = None

    @property
    def is_throttled(self) -> bool:
        """Whether Slack has lately asked us to slow down. Whatever can be done without then is."""
        return time.monotonic() < self._throttled_until

    async def read(self, method: str, **args: object) -> Json:
        """Call a method that is safe to repeat."""
        for attempt in range(READ_ATTEMPTS - 1):
            try:
                return await self._call(method, data=args)
            except SlackUnavailable as error:
                await asyncio.sleep(min(error.retry_after or 0.2 * 2**attempt, LONGEST_WAIT_SECONDS))
        return await self._call(method, data=args)

    async def read_all(self, method: str, key: str, **args: object) -> list[Any]:
        """Every page of a list. Only the cursor says where it ends: a page may be empty."""
        items: list[Any] = []
        while True:
            page = await self.read(method, limit=500, **args)
            items += page.get(key) or []
            args["cursor"] = (page.get("response_metadata") or {}).get("next_cursor")
            if not args["cursor"]:
                return items

    async def write(self, method: str, **args: object) -> Json:
        """Call a method once."""
        return await self._call(method, json=args)

    async def respond(self, response_url: str, payload: Json) -> None:
        try:
            async with self._session.post(response_url, json=payload, proxy=self.client.proxy, raise_for_status=True):
                pass
        except (aiohttp.ClientError, TimeoutError) as error:
            raise SlackUnavailable(type(error).__name__) from error

    async def download(self, url: str, at_most: int) -> bytes:
        """The start of a file. The token goes only to Slack's own hosts, and follows no redirect."""
        where, api = urlsplit(url), urlsplit(self.client.base_url)
        is_slack = where.scheme == "https" and (where.hostname or "").endswith((".slack.com", ".slack-gov.com"))
        if not (is_slack or (where.scheme, where.hostname) == (api.scheme, api.hostname)):
            raise Problem("Slack gave me no address of its own for that file.")
        options: Json = {"headers": {"Authorization": f"Bearer {self.client.token}"}, "proxy": self.client.proxy}
        data = bytearray()
        try:
            async with self._session.get(url, allow_redirects=False, **options) as response:
                if response.status != 200:
                    raise Problem(f"Slack wouldn't let me download the file (HTTP {response.status}). Try again.")
                while len(data) < at_most and (chunk := await response.content.read(at_most - len(data))):
                    data += chunk
        except (aiohttp.ClientError, TimeoutError) as error:
            raise Problem("The file's download broke off. Try again.") from error
        return bytes(data)

    async def _call(self, method: str, **body: Any) -> Json:
        try:
            answer = await self._request(method, **body)
        except SlackUnavailable as error:
            SLACK_CALLS.labels(method, "rate_limited" if error.retry_after else "unavailable").inc()
            raise
        except SlackRefused:
            SLACK_CALLS.labels(method, "refused").inc()
            raise
        SLACK_CALLS.labels(method, "ok").inc()
        return answer

    async def _request(self, method: str, **body: Any) -> Json:
        try:
            response = await self.client.api_call(method, **body)
        except SlackApiError as error:
            problem = _sorted(error.response)
            if isinstance(problem, SlackUnavailable) and problem.retry_after:
                self._throttled_until = max(
                    self._throttled_until, time.monotonic() + problem.retry_after + CALM_SECONDS
                )
            raise problem from error
        except (aiohttp.ClientError, TimeoutError) as error:
            raise SlackUnavailable(type(error).__name__) from error
        if not isinstance(response.data, dict):
            raise SlackUnavailable("an answer that is not JSON")
        return response.data


def _sorted(response: Any) -> Problem:
    # The SDK hands over aiohttp's own response when it cannot parse the body.
    status = getattr(response, "status_code", None) or response.status
    data = getattr(response, "data", None)
    code = data.get("error") if isinstance(data, dict) else None
    if status == 429:
        wait = response.headers.get("Retry-After", "1")
        return SlackUnavailable("ratelimited", retry_after=max(int(wait), 1) if wait.isdecimal() else 1)
    if status >= 500 or code is None or code in PASSING_ERRORS | TOKEN_ERRORS:
        return SlackUnavailable(code or f"HTTP {status}")
    return SlackRefused(code)
