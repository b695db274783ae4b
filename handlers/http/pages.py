"""The few pages that people see in a browser, and the cookie by which it is recognised. The pages load nothing."""

import secrets
from collections.abc import Awaitable, Callable
from html import escape

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from bot.connections.accounts.sign_ins import BROWSER_SECONDS
from bot.errors import Problem

Endpoint = Callable[[Request], Awaitable[Response]]

HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
}
STYLE = """
body { font: 17px/1.5 system-ui, sans-serif; max-width: 32rem; margin: 12vh auto; padding: 0 1.5rem; color: #1d1c1d }
a { display: inline-block; padding: .6rem 1.2rem; border-radius: 6px; background: #1f3a5f; color: #fff }
a:link, a:visited { text-decoration: none }
strong { display: block; font: 600 2.6rem/1.6 ui-monospace, monospace; letter-spacing: .2em }
p, h1 { overflow-wrap: anywhere }
label, small { display: block; margin-bottom: .5rem }
button { font: inherit; padding: .6rem 1.2rem }
"""


def page(
    title: str,
    *paragraphs: str,
    code: str = "",
    link: tuple[str, str] | None = None,
    markup: str = "",
    status: int = 200,
) -> HTMLResponse:
    """`link` is a label and an address. `markup` alone is not escaped."""
    body = [f"<h1>{escape(title)}</h1>", *([f"<strong>{escape(code)}</strong>"] if code else [])]
    body += [f"<p>{escape(text)}</p>" for text in paragraphs] + [markup]
    if link:
        body.append(f'<a href="{escape(link[1])}">{escape(link[0])}</a>')
    head = f'<meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>{escape(title)}</title>'
    return HTMLResponse(f'<!doctype html><html lang="en">{head}<style>{STYLE}</style>{"".join(body)}', status, HEADERS)


def refusing(title: str) -> Callable[[Endpoint], Endpoint]:
    """Shows a `Problem` as a page with this title."""

    def decorate(endpoint: Endpoint) -> Endpoint:
        async def answer(request: Request) -> Response:
            try:
                return await endpoint(request)
            except Problem as problem:
                return page(title, str(problem), status=400)

        return answer

    return decorate


class BrowserCookie:
    def __init__(self, public_url: str) -> None:
        self._is_secure = public_url.startswith("https:")
        # With the prefix, no neighbouring subdomain can plant the cookie.
        self._name = "__Host-behalf" if self._is_secure else "behalf"

    def of(self, request: Request) -> str:
        """The browser's cookie, or a new one if it sent none."""
        return request.cookies.get(self._name) or secrets.token_urlsafe(32)

    def set(self, response: Response, browser: str) -> Response:
        response.set_cookie(self._name, browser, BROWSER_SECONDS, secure=self._is_secure, httponly=True, samesite="lax")
        return response
