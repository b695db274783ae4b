"""Serves `/api/<method>`: token, scope and rate limit, then the method itself."""

from aiohttp import web

from sandbox.api.arguments import read_arguments
from sandbox.api.call import Call
from sandbox.api.faults import Faults
from sandbox.api.methods import METHODS, Endpoint
from sandbox.api.rate_limits import RateLimiter, too_many_requests
from sandbox.delivery.events import Events
from sandbox.delivery.socket_mode import SocketMode
from sandbox.wire import Json, Refusal, Violation
from sandbox.workspace.state import Workspace


class WebApi:
    def __init__(self, workspace: Workspace, events: Events, sockets: SocketMode, faults: Faults) -> None:
        self._workspace = workspace
        self._events = events
        self._sockets = sockets
        self._faults = faults
        self._limiter = RateLimiter()

    async def serve(self, request: web.Request) -> web.Response:
        method = request.match_info["method"]
        try:
            args = await read_arguments(request)
        except Refusal as refusal:
            return web.json_response(refusal.body)
        token = args.pop("token", "") or request.headers.get("Authorization", "").removeprefix("Bearer ")
        if request.content_type == "application/json" and method in METHODS and not METHODS[method].takes_json:
            args = dict(request.query)  # Slack ignores the body, and then misses the arguments.
        return await self._faults.around(method, args, lambda: self._answer(method, args, token))

    def _answer(self, method: str, args: Json, token: str) -> web.Response:
        try:
            endpoint = self._authorise(method, token)
            limited = endpoint.rate if self._workspace.settings.rate_limits else None
            if limited and (wait := self._limiter.spend(method, args, limited)):
                return too_many_requests(wait)
            body = {"ok": True, **endpoint.run(Call(args, self._workspace, self._events, self._sockets))}
        except Refusal as refusal:
            if isinstance(refusal, Violation):
                self._workspace.record_violation(method, refusal)
            body = refusal.body
        return web.json_response(body, headers={"x-oauth-scopes": ",".join(self._workspace.app.scopes)})

    def _authorise(self, method: str, token: str) -> Endpoint:
        app, endpoint = self._workspace.app, METHODS.get(method)
        if endpoint is None:
            raise Violation("unknown_method")
        if not token:
            raise Refusal("not_authed")
        if token not in (app.bot_token, app.app_token):
            raise Refusal("invalid_auth")
        if (token == app.app_token) != endpoint.takes_app_token:
            raise Refusal("not_allowed_token_type")
        if endpoint.scope:
            app.require_scope(endpoint.scope)
        return endpoint
