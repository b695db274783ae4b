"""The HTTP server, which answers only on loopback and only to its own page."""

from collections.abc import Iterable

from aiohttp import web
from aiohttp.typedefs import Handler

HOST = "127.0.0.1"
OWN_NAMES = (HOST, "localhost")
SHUTDOWN_SECONDS = 0.1
LARGEST_REQUEST = 16 * 1024 * 1024  # Room for the files that `page/attachments.js` allows, in base64.


@web.middleware
async def refuse_other_sites(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Anyone who can use the page can act as an admin, so no other site in the browser may.

    The Origin check stops cross-site requests, and the Host check stops DNS rebinding.
    """
    own_origin = f"http://{request.host}"
    if request.host.partition(":")[0] not in OWN_NAMES or request.headers.get("Origin", own_origin) != own_origin:
        raise web.HTTPForbidden(text="The sandbox answers only to its own page.")
    return await handler(request)


class Server:
    def __init__(self, routes: Iterable[web.AbstractRouteDef]) -> None:
        app = web.Application(middlewares=[refuse_other_sites], client_max_size=LARGEST_REQUEST)
        app.add_routes(routes)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=SHUTDOWN_SECONDS)

    async def start(self, port: int) -> str:
        """Listen, and return the origin."""
        await self._runner.setup()
        await web.TCPSite(self._runner, HOST, port).start()
        return f"http://{HOST}:{self._runner.addresses[0][1]}"

    async def stop_listening(self) -> None:
        for site in self._runner.sites:
            await site.stop()

    async def stop(self) -> None:
        await self._runner.cleanup()
