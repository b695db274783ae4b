"""A connected app built on the official SDK, with its OAuth server. It speaks the newest protocol."""

import asyncio
import secrets
import socket
from contextlib import asynccontextmanager, nullcontext

import uvicorn
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.provider import AccessToken, AuthorizationCode, RefreshToken, construct_redirect_uri
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions, RevocationOptions
from mcp.server.mcpserver import MCPServer
from mcp.shared.auth import OAuthToken

NEVER = 2**33


class Provider:
    """Whoever comes to sign in is `account`, and consents."""

    def __init__(self):
        self.account = ""
        self.refreshes = []
        self.clients, self.codes, self.access, self.refresh = {}, {}, {}, {}

    async def get_client(self, client_id):
        return self.clients.get(client_id)

    async def register_client(self, client_info):
        self.clients[client_info.client_id] = client_info

    async def authorize(self, client, params):
        code, asked = secrets.token_hex(), params.model_dump(exclude={"state"}) | {"scopes": params.scopes or []}
        self.codes[code] = AuthorizationCode(
            code=code, client_id=client.client_id, expires_at=NEVER, subject=self.account, **asked
        )
        return construct_redirect_uri(str(params.redirect_uri), code=code, state=params.state)

    async def load_authorization_code(self, _client, code):
        return self.codes.pop(code, None)

    async def exchange_authorization_code(self, _client, code):
        return self._issue(code)

    async def load_refresh_token(self, _client, token):
        return self.refresh.pop(token, None)

    async def exchange_refresh_token(self, _client, token, _scopes):
        self.refreshes.append(token.subject)
        return self._issue(token)

    async def load_access_token(self, token):
        return self.access.get(token)

    async def revoke_token(self, token):
        self.access.pop(token.token, None)

    def _issue(self, grant):
        access, refresh = secrets.token_hex(), secrets.token_hex()
        about = grant.model_dump(include={"client_id", "scopes", "resource", "subject"})
        self.access[access] = AccessToken(token=access, **about)
        self.refresh[refresh] = RefreshToken(token=refresh, **about)
        return OAuthToken(access_token=access, refresh_token=refresh, expires_in=3600)


def whoami() -> str:
    return f"account={get_access_token().subject}"


@asynccontextmanager
async def official_app(provider=None, **options):
    """The `MCPServer`, with its `url`."""
    listener = socket.create_server(("127.0.0.1", 0))
    origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
    auth = AuthSettings(
        issuer_url=origin,
        resource_server_url=f"{origin}/mcp",
        validate_token_resource=True,
        required_scopes=["issues"],
        client_registration_options=ClientRegistrationOptions(enabled=True, default_scopes=["issues"]),
        revocation_options=RevocationOptions(enabled=True),
    )
    app = MCPServer("official", auth_server_provider=provider, auth=provider and auth, log_level="ERROR")
    app.url = f"{origin}/mcp"
    server = uvicorn.Server(
        uvicorn.Config(app.streamable_http_app(**options), log_config=None, timeout_graceful_shutdown=1)
    )
    server.capture_signals = nullcontext
    serving = asyncio.create_task(server.serve([listener]))
    try:
        yield app
    finally:
        server.should_exit = True
        await serving
