"""Builds the API, as one route of the server's ASGI app."""

from fastapi import FastAPI
from starlette.convertors import PathConvertor, register_url_convertor
from starlette.routing import Route

from handlers.core import Core
from handlers.http.api.errors import answer_errors
from handlers.http.api.routes import PREFIX, router
from handlers.http.rate_limit import RateLimit


class _AnyRest(PathConvertor):
    """Starlette's own stops at a line break, and such a path would get a 404 that is not JSON."""

    regex = "(?:/(?s:.*))?"


register_url_convertor("any_rest", _AnyRest())


def api_route(core: Core, per_minute: int) -> Route:
    app = FastAPI(
        title="Behalf",
        summary="Start runs and decide approvals, through the same gate as in Slack.",
        version="1",
        openapi_url=f"{PREFIX}/openapi.json",
        # FastAPI's pages load their scripts from other sites.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
    )
    app.state.core, app.state.limit = core, RateLimit(per_minute)
    app.include_router(router)
    answer_errors(app)
    # Not a `Mount`, so that the OpenAPI document has whole paths.
    return Route(PREFIX + "{rest:any_rest}", app)
