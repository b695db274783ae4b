"""Programs that ask over HTTP: with a person's API key, or by setting off their automation's webhook."""

import asyncio
import json
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from itertools import cycle

import aiohttp
from standardwebhooks import Webhook

from tests.soak.evidence import Shown
from tests.soak.people import PAUSE_SECONDS, from_behalf


class Programs:
    def __init__(self, slack, http, servers, company, people):
        self._slack = slack
        self._http = http
        self._servers = cycle(servers)
        self._company = company
        self._people = people

    async def use_the_api(self, errand):
        request = errand.request
        for _ in range(1 + errand.is_redelivered):
            asked = {"input": f"see to {request.token}"}
            run = await self._api(request.asker, "POST", "runs", asked, {"Idempotency-Key": request.token})
            request.accepted = True
        decided = set()
        while run.get("status") in ("running", "waiting"):
            for approval in (each for each in run["approvals"] if each["id"] not in decided):
                decided.add(approval["id"])
                await self._people.decide(errand, json.dumps(approval["input"]), partial(self._decide, approval))
            await asyncio.sleep(PAUSE_SECONDS)
            run = await self._api(request.asker, "GET", f"runs/{run['id']}")
        request.thread = [Shown(run.get("answer") or json.dumps(run), [])]

    async def send_a_webhook(self, errand):
        request, token = errand.request, errand.request.token
        now = datetime.now(UTC)
        signed = {
            "webhook-id": token,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": Webhook(self._company.webhook_secrets[request.asker]).sign(token, now, token),
        }
        for _ in range(1 + errand.is_redelivered):
            status, _ = await self._send("POST", f"webhooks/automations/webhook-{request.asker}", token, signed)
        # Only the limit on runs in an hour is a reason to turn it away.
        request.accepted = status != 429
        if status == 202:
            await self._slack.until(partial(answers_to_a_webhook, self._slack, request), timeout=None)

    async def _decide(self, approval, name, label):
        path = f"runs/{approval['run']}/approvals/{approval['id']}"
        await self._api(name, "POST", path, {"decision": label.lower()})

    async def _api(self, name, method, path, body=None, headers=None):
        headers = {"Authorization": f"Bearer {self._company.api_keys[name]}", **(headers or {})}
        _, text = await self._send(method, f"api/v1/{path}", body and json.dumps(body), headers)
        return json.loads(text)

    async def _send(self, method, path, body, headers):
        """To each running server in turn, as a load balancer would, until one gives an answer that is no 5xx."""
        while True:
            behalf = next(self._servers)
            if behalf.server.is_alive():
                with suppress(aiohttp.ClientError):
                    url = f"{origin_of(behalf)}/{path}"
                    async with self._http.request(method, url, data=body, headers=headers) as response:
                        if response.status < 500:
                            return response.status, await response.text()
            await asyncio.sleep(PAUSE_SECONDS)


def origin_of(behalf):
    return f"http://127.0.0.1:{behalf.env['BEHALF_PORT']}"


def answers_to_a_webhook(slack, request):
    """It has no thread, so they are known by its token, in the room or in the author's DM."""
    places = slack.channels[f"room-{request.asker}"], slack.dm(slack.people[request.asker])
    messages = (each for place in places for each in slack.messages(place) if request.token in each.text)
    return from_behalf(slack, messages)
