"""Takes the bytes of an upload, at the address that `files.getUploadURLExternal` gave. It asks for no token."""

from aiohttp import web

from sandbox.api.faults import UPLOAD, Faults
from sandbox.workspace.files import Files


async def serve_upload(files: Files, faults: Faults, request: web.Request) -> web.Response:
    data, upload = await request.content.read(), files.uploads.get(request.match_info["key"])
    if upload is None:
        return web.Response(status=404)

    def take() -> web.Response:
        if len(data) != upload.length:
            return web.Response(status=400, text="The length is not the one that was announced.")
        upload.file.data, upload.has_arrived = data, True
        return web.Response(text=f"OK - {len(data)}")

    return await faults.around(UPLOAD, {"file": upload.file.id, "has_token": "Authorization" in request.headers}, take)
