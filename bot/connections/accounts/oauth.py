"""OAuth by the MCP SDK, which reaches out through our address guard."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import httpx2
from mcp.client.oauth import AuthContext, OAuthApp, OAuthError, ServerSettings, UserAuth

from bot.connections.accounts.oauth_store import OAuthStore
from bot.connections.vault import Vault
from bot.errors import Problem
from bot.network import Network
from storage.connections import Connection
from storage.database import Database

CALLBACK_PATH = "/oauth/{issuer_hash}/callback"
REQUEST_SECONDS = 30
_GUESSED = {
    "issuer",
    "authorization_endpoint",
    "token_endpoint",
    "registration_endpoint",
    "code_challenge_methods_supported",
}


class OAuth:
    """To the SDK a connection is the user, and each of our accounts is a label under it."""

    def __init__(self, db: Database, vault: Vault, network: Network) -> None:
        async def settings(context: AuthContext) -> ServerSettings:
            return ServerSettings(allow_insecure_http=network.is_listed(httpx2.URL(context.server_url)))

        self._app = OAuthApp(
            "Behalf",
            store=OAuthStore(db, vault),
            server_settings=settings,
            http_client_factory=partial(network.client, REQUEST_SECONDS),
        )

    def auth(self, connection: Connection, url: str, account: str) -> UserAuth:
        return self._app.auth(url, user_id=connection.id, account=account)

    async def is_offered(self, connection: Connection, url: str) -> bool:
        try:
            found = await self.auth(connection, url, "nobody").discover()
        except OAuthError:
            return False
        # Where a server publishes nothing, the SDK guesses at endpoints, and lists no way to authenticate at them.
        server = found.authorization_server
        return bool(server.registration_endpoint) and server.model_fields_set != _GUESSED

    async def start(
        self, connection: Connection, url: str, account: str, *, browser: str, public_url: str
    ) -> tuple[str, str]:
        """Where to send the browser, and the state with which it will come back."""
        with _in_words(connection):
            request = await self.auth(connection, url, account).start_authorization(
                session_id=browser, redirect_uri=f"{public_url}{CALLBACK_PATH}"
            )
        return request.url, request.state

    async def finish(self, connection: Connection, callback_url: str, *, browser: str) -> None:
        with _in_words(connection):
            await self._app.finish_authorization(callback_url, user_id=connection.id, session_id=browser)


@contextmanager
def _in_words(connection: Connection) -> Iterator[None]:
    try:
        yield
    except OAuthError as error:
        causes = {
            "access_denied": f"You declined in {connection.name}, so nothing was connected.",
            "insecure_server_url": "Signing in needs https. The operator sets BEHALF_PUBLIC_URL to such an address.",
        }
        failed = f"Signing in to {connection.name} didn't work. Try the link again, or use a token."
        raise Problem(causes.get(error.reason, failed)) from None
