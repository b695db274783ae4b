"""A huddle's room, which Slack keeps on the first message of its thread."""

from dataclasses import dataclass

from storage.base import Json


@dataclass(frozen=True)
class Room:
    host: str
    started: float
    ended: float | None
    participants: frozenset[str]
    """Everyone who ever joined."""
    notes: str | None
    """The id of the notes canvas, although Slack calls it the transcript's."""

    @property
    def length(self) -> str:
        return "still going on" if self.ended is None else f"{max(round((self.ended - self.started) / 60), 1)} min"


def parse_room(message: Json) -> Room | None:
    room = message.get("room") or {}
    if room.get("call_family") != "huddle":
        return None
    started = float(room.get("date_start") or message["ts"])
    return Room(
        host=room.get("created_by") or "",
        started=started,
        ended=float(room.get("date_end") or started) if room.get("has_ended") else None,
        participants=frozenset([*(room.get("participant_history") or ()), *(room.get("participants") or ())]),
        notes=room.get("transcript_file_id") or None,
    )
