"""Files that people attach, as typed values, and their download."""

from bot.errors import Problem
from bot.slack.api import SlackApi, SlackRefused
from storage.base import Json
from storage.content import SlackFile

CLIP_SUBTYPES = ("slack_audio", "slack_video")


def parse_file(raw: Json) -> SlackFile:
    return SlackFile(
        id=raw.get("id") or "",
        name=raw.get("name") or "",
        filetype=raw.get("filetype") or "",
        is_clip=raw.get("subtype") in CLIP_SUBTYPES,
        media_type=raw.get("mimetype") or "",
    )


async def described(api: SlackApi, attachment: SlackFile) -> SlackFile:
    """Returns the file with its name and kind filled in, if Slack will give them."""
    if attachment.name or attachment.is_clip:
        return attachment
    try:
        return parse_file((await api.read("files.info", file=attachment.id))["file"])
    except SlackRefused:
        return attachment


async def file_info(api: SlackApi, file_id: str, **args: str) -> Json:
    try:
        return dict((await api.read("files.info", file=file_id, **args))["file"])
    except SlackRefused as error:
        raise Problem(f"Slack wouldn't show me the file ({error.code}).") from error


async def download(api: SlackApi, file: Json, limit: int) -> bytes:
    if file.get("is_external"):
        raise Problem("That file is kept outside Slack, where I don't go. Upload it here instead.")
    if (file.get("size") or 0) > limit:
        raise too_large(limit)
    return await fetch(api, file.get("url_private_download") or file.get("url_private") or "", limit)


async def fetch(api: SlackApi, url: str, limit: int) -> bytes:
    data = await api.download(url, limit + 1)
    if len(data) > limit:
        raise too_large(limit)
    return data


def too_large(limit: int) -> Problem:
    return Problem(f"That file is too large: the limit is {limit // 2**20} MB.")
