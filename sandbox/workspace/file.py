"""A file, and the kind of file that is a voice clip."""

import html
import textwrap
import time
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import quote

from sandbox.wire import Json
from sandbox.workspace.channel import Channel

PREVIEW_LENGTH = 100
CUE_LENGTH = 40
CUE_SECONDS = 3
PICTURE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")

ClipStatus = Literal["processing", "complete", "failed"]


@dataclass(eq=False, kw_only=True)
class File:
    """`extra_fields` are laid over what Slack would say of it, so a test can also falsify `size`."""

    id: str
    name: str
    user: str
    address: str
    filetype: str
    mimetype: str
    data: bytes = field(default=b"", repr=False)
    external_url: str | None = None
    downloadable: bool = True
    shared_in: set[Channel] = field(default_factory=set)
    extra_fields: Json = field(default_factory=dict)
    created: int = field(default_factory=lambda: int(time.time()))

    @property
    def is_picture(self) -> bool:
        return self.mimetype in PICTURE_TYPES and not self.external_url

    def to_wire(self) -> Json:
        fields = {
            "id": self.id,
            "created": self.created,
            "name": self.name,
            "title": self.name,
            "user": self.user,
            "filetype": self.filetype,
            "mimetype": self.mimetype,
            "size": len(self.data),
            "mode": "external" if self.external_url else "hosted",
            "is_external": bool(self.external_url),
            "url_private": self.external_url or f"{self.address}/content/{quote(self.name, safe='')}",
        }
        if not self.external_url:
            fields["url_private_download"] = fields["url_private"]
        return fields | self.extra_fields


@dataclass(eq=False, kw_only=True)
class Clip(File):
    """`text` is what was said. The app learns it only once `status` is "complete"."""

    text: str
    status: ClipStatus

    @property
    def seconds(self) -> int:
        return len(self._cues()) * CUE_SECONDS

    def captions(self) -> str:
        """All the text, as WebVTT."""
        cues = (
            f"{_cue_time(index)} --> {_cue_time(index + 1)}\n{html.escape(words, quote=False)}\n"
            for index, words in enumerate(self._cues())
        )
        return "\n".join(["WEBVTT\n", *cues])

    def to_wire(self) -> Json:
        transcription: Json = {"status": self.status}
        fields = {"subtype": "slack_audio", "duration_ms": self.seconds * 1000, "transcription": transcription}
        if self.status == "complete":
            preview = self.text[:PREVIEW_LENGTH]
            transcription["preview"] = {"content": preview, "has_more": preview != self.text}
            fields["vtt"] = f"{self.address}/captions/file.vtt"
        return fields | super().to_wire()

    def _cues(self) -> list[str]:
        return textwrap.wrap(self.text, CUE_LENGTH, break_long_words=False, break_on_hyphens=False)


def _cue_time(index: int) -> str:
    return time.strftime("%H:%M:%S.000", time.gmtime(index * CUE_SECONDS))
