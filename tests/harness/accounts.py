"""The accounts of a connected app: personal tokens, and an OAuth 2.1 authorization server."""

import asyncio
import base64
import hashlib
import math
import secrets
import time
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import unquote

from aiohttp import web
from yarl import URL

SIGN_IN_PAGE = """<!doctype html><title>Sign in</title><h1>Sign in to the app</h1>
<form method="post"><label>Account <input name="account" autofocus></label> <button>Sign in</button></form>"""


@dataclass
class Issued:
    account: str
    client_id: str | None = None
    sign_in: str | None = None
    expires_at: float = math.inf


@dataclass
class Client:
    secret: str | None
    redirect_uris: list


class Accounts:
    """Without `registration`, the only client is `client_id` with `client_secret`.

    That client may use `redirect_uris`; while the list is empty, the first one that it uses is taken as registered.
    `sign_ins`, `refreshes` and `revocations` list accounts. A refresh is listed as it arrives, even if it is refused.
    `tokens` lists every token ever issued, so that a test can look for them where they must not be.
    """

    origin: str
    url: str

    def __init__(self, registration):
        self.registration = registration
        self.client_id = "behalf-at-acme"
        self.client_secret = f"secret-{secrets.token_hex(12)}"
        self.redirect_uris = []
        self.clients = {self.client_id: Client(self.client_secret, self.redirect_uris)}
        self.token_seconds = 3600
        self.consents = True
        self.sign_ins = []
        self.refreshes = []
        self.revocations = []
        self.tokens = []
        self._owners = {}
        self._codes = {}
        self._access = {}
        self._refresh = {}
        self._open = asyncio.Event()
        self._open.set()

    @property
    def cookie(self):
        """The name of the cookie that holds the account. Cookies ignore ports, so each app has its own."""
        return f"account-{URL(self.origin).port}"

    def token_for(self, account):
        """A new personal token, which never expires."""
        return self._issue(self._access, Issued(account))

    def revoke(self, account):
        """End all the account's tokens, as its owner might in the app's settings."""
        self._forget(lambda issued: issued.account == account)

    def expire_tokens(self):
        """End the access tokens that OAuth gave, sooner than promised. Their refresh tokens still work."""
        for issued in self._access.values():
            if issued.client_id:
                issued.expires_at = 0

    @contextmanager
    def holding_tokens(self):
        """Requests to the token endpoint wait until the block ends."""
        self._open.clear()
        try:
            yield
        finally:
            self._open.set()

    def _issue(self, kind, issued):
        token = f"token-{secrets.token_hex(16)}"
        kind[token] = issued
        self._owners[token] = issued.account
        self.tokens.append(token)
        return token

    def _forget(self, matches):
        for kind in (self._access, self._refresh):
            for token in [token for token, issued in kind.items() if matches(issued)]:
                del kind[token]

    def _bearer(self, request):
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        issued = self._access.get(token) if scheme.lower() == "bearer" else None
        return issued.account if issued and time.monotonic() < issued.expires_at else None

    def _oauth_challenge(self):
        return f'Bearer resource_metadata="{self.origin}/.well-known/oauth-protected-resource/mcp"'

    def _oauth_routes(self):
        return [
            web.get("/.well-known/oauth-protected-resource/mcp", self._describe_resource),
            web.get("/.well-known/oauth-authorization-server", self._describe_server),
            web.post("/register", self._register),
            web.get("/authorize", self._authorize),
            web.post("/authorize", self._authorize),
            web.post("/token", self._token),
            web.post("/revoke", self._revoke),
        ]

    async def _describe_resource(self, _request):
        return web.json_response({"resource": self.url, "authorization_servers": [self.origin]})

    async def _describe_server(self, _request):
        metadata = {
            "issuer": self.origin,
            "authorization_endpoint": f"{self.origin}/authorize",
            "token_endpoint": f"{self.origin}/token",
            "revocation_endpoint": f"{self.origin}/revoke",
            "response_types_supported": ["code"],
            "grant_types_supported": ["authorization_code", "refresh_token"],
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": ["none", "client_secret_basic", "client_secret_post"],
            "authorization_response_iss_parameter_supported": True,
        }
        if self.registration:
            metadata["registration_endpoint"] = f"{self.origin}/register"
        return web.json_response(metadata)

    async def _register(self, request):
        if not self.registration:
            return web.Response(status=404)
        asked = await request.json()
        if not asked.get("redirect_uris"):
            return _refusal("invalid_redirect_uri")
        given = {"client_id": f"client-{secrets.token_hex(8)}"}
        if asked.get("token_endpoint_auth_method") != "none":
            given["client_secret"] = f"secret-{secrets.token_hex(12)}"
        self.clients[given["client_id"]] = Client(given.get("client_secret"), asked["redirect_uris"])
        return web.json_response(asked | given, status=201)

    async def _authorize(self, request):
        asked = request.query
        client, redirect_uri = self.clients.get(asked.get("client_id")), asked.get("redirect_uri")
        if client and redirect_uri and not client.redirect_uris:
            client.redirect_uris.append(redirect_uri)
        if not client or redirect_uri not in client.redirect_uris:
            return web.Response(status=400, text="Unknown client or redirect_uri")

        def back(**answer):
            state = {"state": asked["state"]} if "state" in asked else {}
            location = URL(redirect_uri).update_query(answer | state | {"iss": self.origin})
            return web.Response(status=303, headers={"Location": str(location)})

        if asked.get("response_type") != "code":
            return back(error="unsupported_response_type")
        if asked.get("code_challenge_method") != "S256" or not asked.get("code_challenge"):
            return back(error="invalid_request")
        if asked.get("resource", self.url) != self.url:
            return back(error="invalid_target")
        account = (await request.post()).get("account") or request.cookies.get(self.cookie)
        if not account:
            return web.Response(text=SIGN_IN_PAGE, content_type="text/html")
        if not self.consents:
            return back(error="access_denied")
        code = secrets.token_hex(16)
        self._codes[code] = account, asked
        response = back(code=code)
        response.set_cookie(self.cookie, account)
        return response

    async def _token(self, request):
        form = await request.post()
        if form.get("grant_type") == "refresh_token":
            self.refreshes.append(self._owners.get(form.get("refresh_token")))
        await self._open.wait()
        client_id = self._authenticate(request, form)
        if not client_id:
            return _refusal("invalid_client", status=401)
        if form.get("resource", self.url) != self.url:
            return _refusal("invalid_target")
        match form.get("grant_type"):
            case "authorization_code":
                issued = self._spend_code(client_id, form)
            case "refresh_token":
                issued = self._refresh.pop(form.get("refresh_token"), None)
            case _:
                return _refusal("unsupported_grant_type")
        if not issued or issued.client_id != client_id:
            return _refusal("invalid_grant")
        access = Issued(issued.account, client_id, issued.sign_in, time.monotonic() + self.token_seconds)
        tokens = {
            "token_type": "Bearer",
            "access_token": self._issue(self._access, access),
            "refresh_token": self._issue(self._refresh, issued),
            "expires_in": self.token_seconds,
        }
        return web.json_response(tokens, headers={"Cache-Control": "no-store"})

    def _spend_code(self, client_id, form):
        if form.get("code") not in self._codes:
            return None
        account, asked = self._codes.pop(form["code"])
        digest = hashlib.sha256(form.get("code_verifier", "").encode()).digest()
        proof = (client_id, form.get("redirect_uri"), base64.urlsafe_b64encode(digest).rstrip(b"=").decode())
        if proof != (asked["client_id"], asked["redirect_uri"], asked["code_challenge"]):
            return None
        self.sign_ins.append(account)
        return Issued(account, client_id, sign_in=form["code"])

    async def _revoke(self, request):
        form = await request.post()
        client_id = self._authenticate(request, form)
        if not client_id:
            return _refusal("invalid_client", status=401)
        revoked = (self._access | self._refresh).get(form.get("token"))
        if revoked and revoked.client_id == client_id:
            self.revocations.append(revoked.account)
            self._forget(lambda issued: issued.sign_in == revoked.sign_in)
        return web.Response()

    def _authenticate(self, request, form):
        client_id, secret = form.get("client_id"), form.get("client_secret")
        scheme, _, credentials = request.headers.get("Authorization", "").partition(" ")
        if scheme == "Basic":
            client_id, secret = map(unquote, base64.b64decode(credentials).decode().split(":", 1))
        client = self.clients.get(client_id)
        return client_id if client and client.secret == secret else None


def _refusal(error, status=400):
    return web.json_response({"error": error}, status=status)
