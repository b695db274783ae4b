import base64
import hashlib
import re
from collections import namedtuple

from yarl import URL

from tests.harness.browser import Browser

BACK = "http://127.0.0.1/back"
VERIFIER = "v" * 50
CHALLENGE = base64.urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest()).decode().rstrip("=")

Reply = namedtuple("Reply", "status body headers")
Told = namedtuple("Told", "text failed")


class Wire:
    """An outside AI tool that writes its own requests."""

    def __init__(self, office, session):
        self.office = office
        self.url = f"http://127.0.0.1:{office.behalf.env['BEHALF_PORT']}"
        self._session = session

    async def request(self, method, path, **options):
        async with self._session.request(method, self.url + path, allow_redirects=False, **options) as response:
            is_json = response.content_type == "application/json"
            return Reply(response.status, await (response.json() if is_json else response.text()), response.headers)

    async def rpc(self, token, method="tools/list", params=None, **headers):
        headers = {"Authorization": f"Bearer {token}", "Accept": "application/json, text/event-stream"} | headers
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params or {}}
        return await self.request("POST", "/mcp", json=message, headers=headers)

    async def status(self, token, **headers):
        return (await self.rpc(token, "ping", **headers)).status

    async def tools(self, token):
        return {tool["name"] for tool in (await self.rpc(token)).body["result"]["tools"]}

    async def call(self, token, tool, /, **arguments):
        result = (await self.rpc(token, "tools/call", {"name": tool, "arguments": arguments})).body["result"]
        return Told(result["content"][0]["text"], result["isError"])

    async def key(self, person, words="mcp"):
        return re.search(r"bhf_\w+", await self.office.slash(person, f"key create {words}"))[0]

    async def register(self, **about):
        usual = {"client_name": "Scribe", "redirect_uris": [BACK], "token_endpoint_auth_method": "none"}
        return await self.request("POST", "/register", json=usual | about)

    def authorize(self, client, **changes):
        """The path at which a sign-in begins."""
        usual = {"response_type": "code", "redirect_uri": BACK, "code_challenge": CHALLENGE, "state": "S"}
        return str(URL("/authorize").with_query(usual | {"client_id": client} | changes))

    async def begin(self, client, browser=None):
        return await (browser or Browser()).open(self.url + self.authorize(client))

    async def token(self, client, **form):
        return await self.request("POST", "/token", data={"client_id": client} | form)

    async def exchange(self, client, code, **changes):
        usual = {"grant_type": "authorization_code", "code": code, "code_verifier": VERIFIER, "redirect_uri": BACK}
        return await self.token(client, **usual | changes)

    async def refresh(self, client, tokens):
        return await self.token(client, grant_type="refresh_token", refresh_token=tokens["refresh_token"])

    async def code_for(self, client, person):
        return (await allow(await prove(self.office, person, await self.begin(client))))["code"]

    async def connect(self, client, person):
        return (await self.exchange(client, await self.code_for(client, person))).body


def command_on(browser):
    return re.search(r"client add [A-Z-]{9}", browser.text)[0]


async def prove(office, person, browser):
    """From the page with the code to the form."""
    waiting = browser.url
    [message] = await office.slack.command(person, command_on(browser))
    await browser.open(message.urls["Continue"])
    return await browser.open(waiting)


async def allow(browser, button="Allow", unticked=(), **fields):
    """What the program is sent."""
    ticked = [name for name in re.findall(r'name="tool" value="(\w+)"', browser.html) if name not in unticked]
    await browser.submit(button, stop_at="/back", tool=ticked, **fields)
    return URL(browser.url).query
