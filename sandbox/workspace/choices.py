"""What a menu offers to a person, and what they mean by the name of a choice."""

from collections.abc import Sequence
from dataclasses import dataclass

from sandbox.content.blocks import read_text
from sandbox.content.element_kit import TIME
from sandbox.content.elements import Element, Entry
from sandbox.workspace.channel import LIST_TYPES, Channel
from sandbox.workspace.directory import Directory
from sandbox.workspace.people import Person

Named = str | Person | Channel
Answer = Named | Sequence[Named] | None
"""A text, or choices by label, by value or as themselves. None clears."""

FILTER_NAMES = {kind: name.removesuffix("_channel") for name, kind in LIST_TYPES.items()}


@dataclass(frozen=True)
class Choice:
    value: str
    label: str
    group: str | None = None
    description: str | None = None
    url: str | None = None


class Choices:
    def __init__(self, directory: Directory) -> None:
        self._directory = directory

    def offered(self, person: Person, element: Element) -> list[Choice]:
        wanted = element.definition.get("filter", {})
        match element.offers:
            case "user":
                return self._people()
            case "channel":
                return self._channels(person, ["public"])
            case "conversation":
                kinds = wanted.get("include", list(FILTER_NAMES.values()))
                channels = self._channels(person, kinds, shared=not wanted.get("exclude_external_shared_channels"))
                # A DM goes by the other person's id.
                return channels + (self._people(bots=not wanted.get("exclude_bot_users")) if "im" in kinds else [])
            case _:
                return self._options(element)

    def entry_for(self, person: Person, element: Element, answer: Answer) -> Entry:
        """Raises `LookupError` for what the element does not offer."""
        names = [each for each in ([answer] if isinstance(answer, Named) else answer or []) if each]
        if len(names) > 1 and not element.takes_many:
            raise LookupError(f"{element.label or element.type!r} takes only one answer.")
        if element.offers == "time" and not all(TIME.fullmatch(str(name)) for name in names):
            raise LookupError(f"{element.label or element.type!r} takes a time such as 09:30.")
        if element.is_text or element.offers == "time":
            return [str(name) for name in names]
        offered = self.offered(person, element)
        return list(dict.fromkeys(_value_of(name, offered) for name in names))

    def labels(self, person: Person, element: Element, entry: Entry) -> list[str]:
        labels = {choice.value: choice.label for choice in self.offered(person, element)}
        return [labels.get(value, value) for value in entry]

    def _options(self, element: Element) -> list[Choice]:
        return [
            Choice(
                option["value"],
                read_text(option["text"], self._directory).plain,
                group.get("label", {}).get("text"),
                read_text(option["description"], self._directory).plain if "description" in option else None,
                option.get("url"),
            )
            for group in element.definition.get("option_groups", [element.definition])
            for option in group.get("options", [])
        ]

    def _people(self, *, bots: bool = True) -> list[Choice]:
        users = [*self._directory.people.values(), self._directory.bot]
        return [Choice(user.id, user.real_name) for user in users if not user.deleted and (bots or not user.bot)]

    def _channels(self, person: Person, kinds: list[str], *, shared: bool = True) -> list[Choice]:
        """These are the person's channels, so the bot may be in none of them."""
        sees_all_public = not (person.guest or person.outsider)
        return [
            Choice(channel.id, f"#{channel.name}")
            for channel in self._directory.channels.values()
            if FILTER_NAMES[channel.kind] in kinds
            and not channel.archived
            and (shared or not channel.is_ext_shared)
            and (person.id in channel.members or (sees_all_public and not channel.private))
        ]


def _value_of(name: Named, offered: list[Choice]) -> str:
    key = name if isinstance(name, str) else name.id
    # Values first, since the page sends values and one option's label may be another's value.
    found = [each for each in offered if each.value == key] or [each for each in offered if each.label == key]
    if not found:
        wanted = name if isinstance(name, str) else name.name
        raise LookupError(f"There is no option {wanted!r} among {[choice.label for choice in offered]}.")
    return found[0].value
