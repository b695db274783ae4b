"""`/webhooks/automations/NAME`: a signed request sets that automation off."""

import base64

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from bot.access.access import People
from bot.automations.triggers import TooOften, Triggers
from bot.connections.rekeying import webhook_purpose
from bot.connections.vault import Vault
from bot.errors import Problem
from handlers.http.bodies import UNSIGNED, is_signed, read_body
from storage.automations import Automation
from storage.database import Database

PATH = "/webhooks/automations/{name}"
BODY_BYTES = 256 * 1024


def address_of(public_url: str, automation: Automation) -> str:
    return public_url + PATH.format(name=automation.name)


async def secret_of(db: Database, vault: Vault, automation: Automation) -> str:
    secret = await db.read_by_key(lambda tx: vault.derive(tx, webhook_purpose(automation)))
    return f"whsec_{base64.b64encode(secret).decode()}"


def automation_hooks(db: Database, vault: Vault, people: People, triggers: Triggers) -> Route:
    async def receive(request: Request) -> Response:
        body = await read_body(request, BODY_BYTES)
        automation = (await people.policies.current()).automations.get(request.path_params["name"])
        # A name that does not exist reads the same, so that nobody can list them.
        if automation is None or not is_signed(await secret_of(db, vault, automation), body, request):
            return PlainTextResponse(UNSIGNED, 401)
        if automation.trigger_kind != "webhook":
            return PlainTextResponse("This automation's trigger is no longer a webhook.", 409)
        try:
            await triggers.webhook(automation, request.headers["webhook-id"][:200], body.decode(errors="replace"))
        except TooOften as refusal:
            return PlainTextResponse(str(refusal), 429, {"Retry-After": "600"})
        except Problem as refusal:
            return PlainTextResponse(str(refusal), 409)
        return PlainTextResponse("accepted", 202)

    return Route(PATH, receive, methods=["POST"])
