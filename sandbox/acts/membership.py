"""Changes to who people are and where they belong."""

from collections.abc import Iterable
from typing import Any

from sandbox.delivery.events import Events
from sandbox.wire import Json
from sandbox.workspace.channel import Channel
from sandbox.workspace.people import TEAM_ID, Group, Person
from sandbox.workspace.state import Workspace


class Membership:
    """With `notify=False` the change happens but its event is lost."""

    def __init__(self, workspace: Workspace, events: Events) -> None:
        self._workspace = workspace
        self._events = events

    async def join(self, person: Person, channel: Channel, *, notify: bool = True) -> None:
        """The first outsider to join makes the channel a shared one."""
        channel.members.add(person.id)
        callbacks = []
        if person.outsider and not channel.is_ext_shared:
            channel.is_ext_shared = True
            shared = {"type": "channel_shared", "channel": channel.id, "connected_team_id": person.team_id}
            callbacks += self._events.about(shared, channel)
        callbacks += self._about_member("member_joined_channel", person, channel)
        await self._publish(callbacks, notify)

    async def leave(self, person: Person, channel: Channel, *, notify: bool = True) -> None:
        channel.members.discard(person.id)
        if person is self._workspace.directory.bot:
            event_type = "group_left" if channel.private else "channel_left"
            callbacks = self._events.about({"type": event_type, "channel": channel.id})
        else:
            callbacks = self._about_member("member_left_channel", person, channel)
        await self._publish(callbacks, notify)

    async def announce(self, person: Person) -> None:
        """Tell the app that someone made with `add_person` has joined the workspace."""
        await self._publish(self._about_user("team_join", person), notify=True)

    async def change_person(self, person: Person, *, notify: bool = True, **changes: Any) -> None:
        """Set any of `Person`'s fields, such as `deleted=True`."""
        for name, value in changes.items():
            setattr(person, name, value)
        await self._publish(self._about_user("user_change", person), notify)

    async def set_group(self, group: Group, people: Iterable[Person | str], *, notify: bool = True) -> None:
        before, group.members = group.members, self._workspace.directory.ids_of(people)
        changed = {
            "type": "subteam_members_changed",
            "subteam_id": group.id,
            "team_id": TEAM_ID,
            "added_users": sorted(group.members - before),
            "removed_users": sorted(before - group.members),
        }
        updated = {"type": "subteam_updated", "subteam": group.to_wire(with_users=True)}
        await self._publish(self._events.about(changed) + self._events.about(updated), notify)

    def _about_member(self, event_type: str, person: Person, channel: Channel) -> list[Json]:
        event = {
            "type": event_type,
            "user": person.id,
            "team": person.team_id,
            "channel": channel.id,
            "channel_type": "G" if channel.private else "C",
        }
        return self._events.about(event, channel)

    def _about_user(self, event_type: str, person: Person) -> list[Json]:
        user = person.to_wire(with_email=self._workspace.app.sees_email)
        return self._events.about({"type": event_type, "user": user})

    async def _publish(self, callbacks: list[Json], notify: bool) -> None:
        self._workspace.changes.announce()
        if notify:
            await self._events.deliver(callbacks)
