"""Every file in the workspace."""

import secrets
from dataclasses import dataclass
from itertools import count
from pathlib import PurePath
from typing import Any, TypeVar

from sandbox.installation import Installation
from sandbox.workspace.file import Clip, ClipStatus, File
from sandbox.workspace.people import Person

F = TypeVar("F", bound=File)

# Slack's `filetype` and `mimetype`, by the end of the name.
TYPES = {
    ".txt": ("text", "text/plain"),
    ".srt": ("text", "text/plain"),
    ".vtt": ("vtt", "text/vtt"),
    ".md": ("markdown", "text/markdown"),
    ".csv": ("csv", "text/csv"),
    ".xlsx": ("xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
    ".pdf": ("pdf", "application/pdf"),
    ".png": ("png", "image/png"),
    ".jpg": ("jpg", "image/jpeg"),
    ".jpeg": ("jpg", "image/jpeg"),
    ".gif": ("gif", "image/gif"),
    ".webp": ("webp", "image/webp"),
}
UNKNOWN_TYPE = ("binary", "application/octet-stream")


@dataclass
class PendingUpload:
    """A file that an app has announced, and has not yet completed."""

    file: File
    length: int
    has_arrived: bool = False


class Files:
    """A new file is in no conversation until a message shares it."""

    def __init__(self, app: Installation) -> None:
        self._app = app
        self._by_id: dict[str, File] = {}
        self._serials = count(1)
        self.uploads: dict[str, PendingUpload] = {}  # By the last part of the address.

    def add_file(self, person: Person, name: str, data: bytes, external_url: str | None = None) -> File:
        """With `external_url`, the file is kept by another service, and Slack has only its address."""
        filetype, mimetype = TYPES.get(PurePath(name).suffix.lower(), UNKNOWN_TYPE)
        return self.add(
            File,
            person,
            name=name,
            data=data,
            filetype=filetype,
            mimetype=mimetype,
            external_url=external_url,
            downloadable=not external_url,
        )

    def begin_upload(self, person: Person, name: str, length: int) -> tuple[File, str]:
        """The file, and the address to which its bytes go."""
        file, key = self.add_file(person, name, b""), secrets.token_urlsafe()
        self.uploads[key] = PendingUpload(file, length)
        return file, f"{self._app.origin}/upload/{key}"

    def end_upload(self, file_id: str) -> File | None:
        """It works once, and only after the bytes have arrived."""
        key = next((key for key, each in self.uploads.items() if each.file.id == file_id and each.has_arrived), None)
        return self.uploads.pop(key).file if key else None

    def add_clip(self, person: Person, text: str, status: ClipStatus = "complete") -> Clip:
        return self.add(
            Clip, person, name="audio_message.webm", filetype="webm", mimetype="audio/webm", text=text, status=status
        )

    def add(self, kind: type[F], person: Person, **fields: Any) -> F:
        file_id = f"F{next(self._serials):08d}"
        file = kind(id=file_id, user=person.id, address=f"{self._app.origin}/files/{file_id}", **fields)
        self._by_id[file_id] = file
        return file

    def find(self, file_id: str) -> File | None:
        return self._by_id.get(file_id)

    def seen_by(self, person: Person, file_id: str) -> File | None:
        """The file, if it is shared in a conversation that the person is in, or is an app's own and complete."""
        file = self._by_id.get(file_id)
        if file and person.bot and file.user == person.id:
            return None if any(each.file is file for each in self.uploads.values()) else file
        return file if file and any(person.id in channel.members for channel in file.shared_in) else None
