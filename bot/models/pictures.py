"""Stored messages only refer to pictures. Their bytes are put in just before a turn."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from pydantic_ai.messages import (
    BinaryContent,
    ImageUrl,
    ModelMessage,
    ModelRequest,
    ModelRequestPart,
    ToolReturnPart,
    UserPromptPart,
)

from storage.attachments import Blob
from storage.content import Picture
from storage.transaction import Transaction

# Some providers refuse a request with more than this, unless each picture is small.
PICTURES_IN_A_TURN = 20
TOO_MANY = "(A picture is left out here, since only the newest ones fit. attachment_read shows a file's again.)"
NOT_TAKEN = "(A picture is left out here, since you take none. Don't guess what it shows.)"

_SCHEME = "picture:"


def reference_to(picture: Picture) -> ImageUrl:
    # Without a media type, it would not be read back from JSON as a picture.
    return ImageUrl(_SCHEME + picture.id, media_type="image/png")


def referred_to(messages: Sequence[ModelMessage]) -> list[str]:
    """The ids of the pictures that one turn shows."""
    items = (item for message in messages for part in message.parts for item in _items(part))
    ids = [item.url.removeprefix(_SCHEME) for item in items if isinstance(item, ImageUrl)]
    return list(dict.fromkeys(reversed(ids)))[:PICTURES_IN_A_TURN]


def load(tx: Transaction, ids: list[str]) -> dict[str, BinaryContent]:
    rows = tx.all(Blob, Blob.id.in_(ids))
    return {row.id: BinaryContent(row.data, media_type=row.media_type) for row in rows}


def with_pictures(messages: Sequence[ModelMessage], pictures: Mapping[str, BinaryContent]) -> list[ModelMessage]:
    """No reference is left, since a provider would fetch it. A picture that recurs is shown only the last time."""
    unshown, left_out = dict(pictures), TOO_MANY if pictures else NOT_TAKEN

    def shown(item: object) -> object:
        if not isinstance(item, ImageUrl):
            return item
        picture_id = item.url.removeprefix(_SCHEME)
        return unshown.pop(picture_id, "(This picture is shown below.)" if picture_id in pictures else left_out)

    def filled(part: ModelRequestPart) -> ModelRequestPart:
        if not isinstance(part, UserPromptPart | ToolReturnPart) or not (items := list(_items(part))):
            return part
        content = [shown(item) for item in reversed(items)][::-1]
        texts = [item for item in content if isinstance(item, str)]
        # A server that takes no pictures may take no lists either.
        return replace(part, content="\n".join(texts) if texts == content else content)  # type: ignore[arg-type]

    return [
        replace(each, parts=[filled(part) for part in reversed(each.parts)][::-1])
        if isinstance(each, ModelRequest)
        else each
        for each in reversed(messages)
    ][::-1]


def _items(part: object) -> Iterator[object]:
    if isinstance(part, UserPromptPart | ToolReturnPart) and isinstance(part.content, list):
        yield from part.content
