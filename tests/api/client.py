import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Answer:
    status: int
    headers: dict
    json: dict

    @property
    def refusal(self):
        assert set(self.json) == {"error"}, self.json
        assert set(self.json["error"]) == {"code", "message"}
        return self.status, self.json["error"]["code"]


class Client:
    """A program that holds one key."""

    def __init__(self, office, http, told):
        self.office = office
        self.token = re.search(r"bhf_\w+", told)[0]
        self.id = re.search(r"key revoke (\w+)", told)[1]
        self.origin = f"http://127.0.0.1:{office.behalf.env['BEHALF_PORT']}"
        self._http = http

    async def send(self, method, path, *, headers=None, **options):
        headers = {"Authorization": f"Bearer {self.token}"} | (headers or {})
        async with self._http.request(method, f"{self.origin}/api/v1{path}", headers=headers, **options) as response:
            return Answer(response.status, response.headers, await response.json())

    async def get(self, path):
        return await self.send("GET", path)

    async def post(self, path, once=None, **body):
        return await self.send("POST", path, json=body, headers={"Idempotency-Key": once} if once else {})

    async def run(self, text, *turns, **more):
        """The run, once it has ended or waits. `turns` are what the model does about it."""
        if turns:
            self.office.model.on(text, *turns)
        started = await self.post("/runs", input=text, **more)
        assert started.status == 202, started.json
        return await self.settled(started.json)

    async def settled(self, run):
        await self.office.idle()
        return (await self.get(f"/runs/{run['id']}")).json

    async def decide(self, approval, decision="approve", **more):
        return await self.post(path_of(approval), decision=decision, **more)

    async def all(self, what):
        """Every page, two to a page."""
        found, cursor = [], ""
        while cursor is not None:
            page = (await self.get(f"/{what}?limit=2{cursor and '&cursor='}{cursor}")).json
            found, cursor = found + page[what], page["next_cursor"]
        return found


def path_of(approval):
    return f"/runs/{approval['run']}/approvals/{approval['id']}"


def ids(rows):
    return [row["id"] for row in rows]


def all_that_is_kept(office):
    """The bytes of the SQLite database and the server's logs."""
    folder = office.behalf.folder
    return b"".join(file.read_bytes() for file in (*folder.glob("behalf.sqlite*"), *folder.glob("serve-*.log")))
