"""Serves the page's own files, and the pictures and other files that are uploaded."""

from pathlib import Path
from urllib.parse import quote

from aiohttp import web

from sandbox.workspace.files import Files

PAGE = Path(__file__).parents[1] / "page"

# Named here because the system's own table can be wrong, and browsers refuse a mislabelled module.
CONTENT_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
FILES = {path.relative_to(PAGE).as_posix(): path for path in PAGE.rglob("*") if path.suffix in CONTENT_TYPES}
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


async def serve_file(request: web.Request) -> web.FileResponse:
    path = FILES.get(request.match_info["name"] or "index.html")
    if path is None:
        raise web.HTTPNotFound
    content_type = f"{CONTENT_TYPES[path.suffix]}; charset=utf-8"
    return web.FileResponse(path, headers={"Content-Type": content_type, **HEADERS})


async def serve_picture(files: Files, request: web.Request) -> web.Response:
    file = files.find(request.match_info["file"])
    if file is None or not file.is_picture:
        raise web.HTTPNotFound
    return web.Response(body=file.data, content_type=file.mimetype, headers=HEADERS)


async def serve_download(files: Files, request: web.Request) -> web.Response:
    """The browser saves it and never draws it, since a file could be a page with scripts."""
    file = files.find(request.match_info["file"])
    if file is None or not file.downloadable:
        raise web.HTTPNotFound
    saved_as = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(file.name, safe='')}"}
    return web.Response(body=file.data, content_type="application/octet-stream", headers=HEADERS | saved_as)
