"""Who and what exists in the workspace."""

from collections.abc import Iterable
from itertools import count, islice

from sandbox.workspace.channel import Channel, Kind
from sandbox.workspace.people import Group, Person


class Directory:
    """`people`, `channels` and `groups` are keyed by name; `users` and `conversations` by id.

    Only the latter two hold the bot, Slackbot and DMs. Adding something here sends no event.
    """

    def __init__(self, bot_name: str) -> None:
        self.bot = Person("U0BOT", bot_name, bot_name, bot=True, role="app")
        self.slackbot = Person("USLACKBOT", "slackbot", "Slackbot", role="app")  # Slack says it is no bot.
        self.users = {self.bot.id: self.bot, self.slackbot.id: self.slackbot}
        self.conversations: dict[str, Channel] = {}
        self.people: dict[str, Person] = {}
        self.channels: dict[str, Channel] = {}
        self.groups: dict[str, Group] = {}
        self._serials = count(1)

    def add_person(
        self,
        name: str,
        real_name: str | None = None,
        *,
        guest: bool = False,
        admin: bool = False,
        outsider: bool = False,
        bot: bool = False,
        tz: str = "UTC",
        role: str | None = None,
    ) -> Person:
        person = Person(
            id=self._new_id("U"),
            name=name,
            real_name=real_name or name.title(),
            email=None if bot else f"{name}@acme.example",
            tz=tz,
            admin=admin,
            guest=guest,
            outsider=outsider,
            bot=bot,
            role=role or ("admin" if admin else "guest" if guest else "member"),
        )
        self.people[name] = self.users[person.id] = person
        return person

    def add_crowd(self, size: int) -> list[Person]:
        """That many more members, named `person1` and so on."""
        numbers = (number for number in count(1) if f"person{number}" not in self.people)
        return [self.add_person(f"person{number}") for number in islice(numbers, size)]

    def add_channel(
        self,
        name: str,
        members: Iterable[Person | str],
        *,
        private: bool = False,
        with_bot: bool = True,
        group_dm: bool = False,
        archived: bool = False,
        read_only: bool = False,
        posters: Iterable[Person | str] | None = None,
    ) -> Channel:
        kind: Kind = "mpim" if group_dm else "group" if private else "channel"
        channel = Channel(self._new_id("C"), name, kind, self.ids_of(members), archived=archived, read_only=read_only)
        channel.posters = None if posters is None else self.ids_of(posters)
        channel.is_ext_shared = any(self.users[member].outsider for member in channel.members)
        if with_bot:
            channel.members.add(self.bot.id)
        self.channels[name] = self.conversations[channel.id] = channel
        return channel

    def add_group(self, name: str, members: Iterable[Person | str]) -> Group:
        self.groups[name] = Group(self._new_id("S"), name, self.ids_of(members))
        return self.groups[name]

    def dm(self, person: Person) -> Channel:
        """The person's DM with the bot."""
        dm = Channel(f"D{person.id[1:]}", f"dm-{person.name}", "im", {person.id, self.bot.id}, partner=person.id)
        return self.conversations.setdefault(dm.id, dm)

    def ids_of(self, people: Iterable[Person | str]) -> set[str]:
        """People may be given by name."""
        return {(self.people[each] if isinstance(each, str) else each).id for each in people}

    def group_with_id(self, group_id: str) -> Group | None:
        return next((group for group in self.groups.values() if group.id == group_id), None)

    def name_of(self, slack_id: str) -> str | None:
        found = self.users.get(slack_id) or self.conversations.get(slack_id) or self.group_with_id(slack_id)
        return found.name if found else None

    def id_of(self, sigil: str, name: str) -> str | None:
        candidates: list[Person | Group | Channel] = (
            [*self.channels.values()] if sigil == "#" else [*self.users.values(), *self.groups.values()]
        )
        return next((each.id for each in candidates if each.name.lower() == name.lower()), None)

    def _new_id(self, prefix: str) -> str:
        return f"{prefix}{next(self._serials):08d}"


def add_cast(directory: Directory) -> None:
    """Add the people and channels that every sandbox starts with."""
    maya = directory.add_person("maya", "Maya Chen", admin=True, tz="America/Los_Angeles")
    priya = directory.add_person("priya", "Priya Nair", role="editor", tz="Europe/London")
    ravi = directory.add_person("ravi", "Ravi Patel", role="reader", tz="Asia/Kolkata")
    gus = directory.add_person("gus", "Gus Lindqvist", guest=True, tz="Europe/Stockholm")
    olga = directory.add_person("olga", "Olga Petrova", outsider=True, role="partner", tz="Europe/Sofia")

    directory.add_channel("general", [maya, priya, ravi])
    directory.add_channel("launch", [maya, priya, ravi])
    directory.add_channel("leadership", [maya, priya], private=True)
    directory.add_channel("contractors", [maya, priya, gus])
    directory.add_channel("partners", [maya, priya, olga])

    directory.add_group("design", [priya, ravi])
