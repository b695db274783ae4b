"""A download follows Slack's redirects, and the token goes to no other host."""

import aiohttp
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer as Server

from bot.errors import Problem
from bot.slack.api import SlackApi

PAGE = "<h1>Hello</h1>"


@pytest.fixture
async def download():
    """One server plays every host. As `localhost` it is a stranger, since Slack's API is at 127.0.0.1."""
    asked = []

    async def serve(request):
        asked.append((request.url.host, request.headers.get("Authorization")))
        redirects = {
            "/moved": str(request.url.with_path("/file")),
            "/moved-twice": "/moved",
            "/moved-page": "/saved-page",
            "/refused": "/page",
            "/abroad": str(request.url.with_host("localhost").with_path("/file")),
            "/abroad-later": "/abroad",
            "/circle": "/circle",
        }
        if request.path in redirects:
            return web.Response(status=302, headers={"Location": redirects[request.path]})
        if request.path == "/file":
            return web.Response(body=b"content")
        saved = {"Content-Disposition": "attachment"} if request.path == "/saved-page" else {}
        return web.Response(text=PAGE, content_type="text/html", headers=saved)

    app = web.Application()
    app.router.add_get("/{path}", serve)
    async with Server(app) as server, aiohttp.ClientSession() as session:
        api = SlackApi("xoxb-token", str(server.make_url("/api/")), session)
        yield lambda path: api.download(str(server.make_url(path)), 100)
    assert set(asked) == {("127.0.0.1", "Bearer xoxb-token")}


@pytest.mark.parametrize(
    ("path", "content"), [("/moved", "content"), ("/moved-twice", "content"), ("/page", PAGE), ("/moved-page", PAGE)]
)
async def test_a_file_is_found_where_slack_says_it_is(download, path, content):
    assert await download(path) == content.encode()


@pytest.mark.parametrize(
    ("path", "cause"),
    [("/refused", "sign in"), ("/abroad", "HTTP 302"), ("/abroad-later", "HTTP 302"), ("/circle", "HTTP 302")],
)
async def test_a_redirect_to_anything_else_is_refused(download, path, cause):
    with pytest.raises(Problem, match=cause):
        await download(path)
