"""Whom a post notifies: a few people, each by name, and never a channel or a group."""

import re
from collections.abc import Iterator, Mapping

from bot.errors import Problem
from bot.slack import blocks, markdown
from bot.slack.blocks import Block
from bot.slack.identity import Person
from bot.slack.markup import with_names
from bot.slack.names import one_person, with_handle
from bot.tools.slack.direct_messages import within_reach
from bot.tools.tool import Caller, Result
from bot.wording import listed
from storage.base import Json

LIMIT = 10

_MENTION = re.compile(r"<@([UW][A-Z0-9_]+)(?:\|[^<>]*)?>|(?<![\w@/.+-])@(\w(?:[\w.-]*\w)?)")


async def named_in(caller: Caller, text: str, listed_too: list[str]) -> list[Person]:
    """The people whom the post is to notify. A mention of anyone or anything else stays text."""
    call, directory = caller.call, caller.access.directory
    # A fixed step's text can be filled in by anyone, and a call that was planned before has its whole list already.
    reads_text = call is not None and not (call.as_written or call.fingerprint)
    found = list(_mentions_in(markdown.render(text))) if reads_text else []
    if not (found or listed_too):
        return []
    among = await within_reach(caller.access)
    written = list((await directory.people_by_id({each[1] for each in found if each[1]})).values())
    for handle in {each[2] for each in found if each[2]}:
        written += await with_handle(directory, f"@{handle}")
    eligible = [each for each in written if each.has_authority and (among is None or each.id in among)]
    people = [person for mention in found if (person := _meant(mention, eligible))]
    people += [await one_person(directory, typed, among) for typed in listed_too]
    people = list({each.id: each for each in people}.values())
    if len(people) > LIMIT:
        raise Problem(f"A post can notify at most {LIMIT} people. Write the others' names without an @.")
    return people


def pin(people: list[Person]) -> str:
    return " ".join(sorted(each.id for each in people))


def vouched_for(caller: Caller, people: list[Person]) -> list[Person]:
    """Those whom a card or an automation's preview named or, with neither, whom the asker mentioned themself."""
    call = caller.call
    if call and (call.approval or (call.as_written and call.as_written.pinned == pin(people))):
        return people
    theirs = [_meant(mention, people) for mention in _MENTION.finditer(caller.situation.own_words)]
    return [each for each in people if each in theirs]


def render(text: str, people: list[Person], known: Mapping[str, Person]) -> list[Block]:
    """The text with a handle for each of these people, which notifies nobody yet. Those it lacks are added below."""

    def as_written(mention: re.Match[str]) -> str:
        person = _meant(mention, people)
        return f"@{person.handle}" if person else with_names(mention[0], known)

    content = markdown.render(_MENTION.sub(as_written, text))
    in_text = [_meant(mention, people) for mention in _mentions_in(content)]
    others = [f"@{each.handle}" for each in people if each not in in_text]
    return content + (blocks.paragraph(f"cc {' '.join(others)}") if others else [])


def notifying(content: list[Block], people: list[Person]) -> list[Block]:
    """The same blocks, with a real mention wherever one of these people's handles stands."""

    def changed(node: Json) -> Iterator[Json]:
        if _holds_prose(node):
            yield node | {"elements": [new for each in node["elements"] for new in changed(each)]}
        elif _is_prose(node):
            yield from _split(node, people)
        else:
            yield node

    return [new for block in content for new in changed(block)]


def outcome(posted: str, named: list[Person], notified: list[Person]) -> Result:
    unnotified = [each.name for each in named if each not in notified]
    why = "With no card, I notify only the people whom you @mention yourself."
    return Result(
        f"{posted} It mentions {listed(each.name for each in notified)}." if notified else posted,
        warning=f"The post didn't notify {listed(unnotified, 'or')}. {why}" if unnotified else None,
    )


def _meant(mention: re.Match[str], people: list[Person]) -> Person | None:
    """A handle must match in its case too, since “@Ravi Shah” begins with another Ravi's handle."""
    return next((each for each in people if each.id == mention[1] or each.handle == mention[2]), None)


def _mentions_in(nodes: list[Json]) -> Iterator[re.Match[str]]:
    for node in nodes:
        if _holds_prose(node):
            yield from _mentions_in(node["elements"])
        elif _is_prose(node):
            yield from _MENTION.finditer(node["text"])


def _holds_prose(node: Json) -> bool:
    return node["type"] in ("rich_text", "rich_text_section", "rich_text_list", "rich_text_quote")


def _is_prose(node: Json) -> bool:
    return node["type"] == "text" and "code" not in node.get("style", ())


def _split(span: Json, people: list[Person]) -> Iterator[Json]:
    text, at = span["text"], 0
    for mention in _MENTION.finditer(text):
        if person := _meant(mention, people):
            if before := text[at : mention.start()]:
                yield span | {"text": before}
            yield {"type": "user", "user_id": person.id}
            at = mention.end()
    if rest := text[at:]:
        yield span | {"text": rest}
