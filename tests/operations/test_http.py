"""Signed HTTP in place of Socket Mode, and the health checks."""

import asyncio
import io
import json
import re
import time

import aiohttp
import pytest
from slack_sdk.signature import SignatureVerifier

from handlers.http.slack_events import BODY_BYTES

CHALLENGE = json.dumps({"type": "url_verification", "challenge": "marco"}).encode()


@pytest.fixture
async def over_http(unstarted):
    """With the two settings that would switch Bolt to OAuth, which must change nothing."""
    office = unstarted
    await office.start(
        SLACK_APP_TOKEN=None,
        SLACK_SIGNING_SECRET=office.slack.signing_secret,
        SLACK_CLIENT_ID="1.2",
        SLACK_CLIENT_SECRET="unused",
    )
    office.slack.request_url = f"http://127.0.0.1:{port_of(office)}/slack/events"
    return office


def port_of(office):
    return int(re.search(r"port (\d+)", office.behalf.log.read_text())[1])


async def fetch(office, path, body=None, headers=None):
    method, url = "GET" if body is None else "POST", f"http://127.0.0.1:{port_of(office)}{path}"
    async with aiohttp.request(method, url, data=body and io.BytesIO(body), headers=headers) as response:
        return response.status, await response.text()


def signed(secret, body, age=0):
    timestamp = str(int(time.time()) - age)
    return {
        "Content-Type": "application/json",
        "X-Slack-Request-Timestamp": timestamp,
        "X-Slack-Signature": SignatureVerifier(secret).generate_signature(timestamp=timestamp, body=body),
    }


async def test_a_command_a_message_and_a_click(over_http):
    office = over_http
    await office.grant_email()

    replies = await office.dm(office.priya, "email_send to=bo@client.example subject=Hi body=Hello")
    await office.press(office.priya, replies.cards.only, "Approve")

    assert len(office.slack.mail) == 1
    assert not office.slack.connected
    assert (await fetch(office, "/slack/install"))[0] == 404


async def test_only_what_slack_signed_just_now_gets_in(over_http):
    secret = over_http.slack.signing_secret
    good = signed(secret, CHALLENGE)
    unsigned = {
        "no signature": (CHALLENGE, {}),
        "another secret": (CHALLENGE, signed("another", CHALLENGE)),
        "another body": (CHALLENGE + b" ", good),
        "too old": (CHALLENGE, signed(secret, CHALLENGE, age=310)),
        "from the future": (CHALLENGE, signed(secret, CHALLENGE, age=-310)),
        "a timestamp that is no number": (CHALLENGE, good | {"X-Slack-Request-Timestamp": "now"}),
        "a huge timestamp": (CHALLENGE, good | {"X-Slack-Request-Timestamp": "9" * 400}),
        "a signature that is not ASCII": (CHALLENGE, good | {"X-Slack-Signature": "v0=é"}),
        "a body that is not text": (b"\xff", good),
    }

    for case, (body, headers) in unsigned.items():
        assert (await fetch(over_http, "/slack/events", body, headers))[0] == 401, case
    status, answer = await fetch(over_http, "/slack/events", CHALLENGE, good)
    assert (status, json.loads(answer)) == (200, {"challenge": "marco"})


async def test_a_body_that_is_cut_short_malformed_or_too_big(over_http):
    _, connection = await asyncio.open_connection("127.0.0.1", port_of(over_http))
    connection.write(b"POST /slack/events HTTP/1.1\r\nHost: behalf\r\nContent-Length: 100\r\n\r\n{")
    connection.close()
    await connection.wait_closed()

    for body, status in {b"{": 400, b" " * (BODY_BYTES + 1): 413}.items():
        headers = signed(over_http.slack.signing_secret, body)
        assert (await fetch(over_http, "/slack/events", body, headers))[0] == status
    assert "Traceback" not in over_http.behalf.log.read_text()


async def test_in_socket_mode_nothing_gets_in_by_http(office):
    headers = signed(office.slack.signing_secret, CHALLENGE)

    assert (await fetch(office, "/slack/events", CHALLENGE, headers))[0] == 401


async def test_behalf_is_alive_but_not_ready_while_the_socket_is_down(office):
    assert await fetch(office, "/readyz") == (200, "ok")

    reconnecting = office.slack.hold("apps.connections.open")
    await office.slack.drop_socket()
    await office.slack.until(lambda: reconnecting.calls)

    assert await fetch(office, "/healthz") == (200, "ok")
    assert await fetch(office, "/readyz") == (503, "The socket to Slack is down.")

    reconnecting.release()
    await office.slack.until(lambda: office.slack.connected)
    await office.slash(office.priya, "help")
    assert await fetch(office, "/readyz") == (200, "ok")
