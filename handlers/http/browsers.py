"""The cookie by which a browser is recognised."""

import secrets

from starlette.requests import Request
from starlette.responses import Response

from bot.connections.accounts.sign_ins import BROWSER_SECONDS


class BrowserCookie:
    def __init__(self, public_url: str) -> None:
        self._is_secure = public_url.startswith("https:")
        # With the prefix, no neighbouring subdomain can plant the cookie.
        self._name = "__Host-behalf" if self._is_secure else "behalf"

    def of(self, request: Request) -> str:
        """A new one if it sent none."""
        return request.cookies.get(self._name) or secrets.token_urlsafe(32)

    def set(self, response: Response, browser: str) -> Response:
        response.set_cookie(self._name, browser, BROWSER_SECONDS, secure=self._is_secure, httponly=True, samesite="lax")
        return response
