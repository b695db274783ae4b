"""Writing to one colleague for the asker, in that colleague's DM with Behalf."""

from dataclasses import replace

from pydantic import Field

from bot.access.access import Access
from bot.errors import NoAccess, Problem
from bot.slack import blocks, markdown
from bot.slack.api import SlackRefused
from bot.slack.blocks import Block
from bot.slack.identity import Person
from bot.slack.markup import with_names
from bot.slack.names import one_person
from bot.slack.sender import Post
from bot.tools.slack.posts import PostText, check_fits, post_once
from bot.tools.tool import Caller, Input, Plan, Remote, Result, tool
from policy import principals
from policy.facts import Kind
from policy.resources import colleague
from policy.sources import Sources, once_posted
from storage.notices import Notice


class Writing(Input):
    person: str = Field(min_length=1, max_length=200, description="A name, an @handle or an email address.")
    text: PostText


@tool("slack", Kind.WRITE, reaches_others=True)
async def slack_dm(caller: Caller, args: Writing) -> Plan:
    """Send one colleague a direct message for the person. It says whom it is from, so write it in their voice.
    Replies don't come back to you."""
    asker, directory = caller.access.person, caller.access.directory
    if not asker.has_authority:
        raise NoAccess("A service agent can't write to people in Slack.")
    is_self = args.person.lower() == "me"
    to = asker if is_self else await one_person(directory, args.person, await within_reach(caller.access))
    signature = f"Sent by Behalf for {asker}{'' if asker.is_member else ', a guest'}"
    content = _framed(with_names(args.text, directory.staff.known), signature, asker)
    check_fits(content)

    async def perform() -> Result:
        try:
            channel = await directory.dm_channels.get(to.id)
        except SlackRefused as refusal:
            raise Problem(f"Slack wouldn't let me write to {to.name} ({refusal.code}). Nothing was sent.") from None
        # As the asker's notice, it is read back with the mark of the asker's words: a colleague's or a guest's.
        notice = Notice(
            person=asker.id,
            channel=channel,
            thread=None,
            lane=channel,
            text=blocks.text_of(content),
            blocks=content,
            sources=_once_sent(caller, to),
            due_at=None,
        )
        await post_once(caller.services, Post(channel), notice)
        return Result(f"Sent to {to}.")

    return Plan(
        f"Send a direct message to {to}",
        Remote(perform),
        {"person": to.id, "text": args.text},
        {"person": f"{to}{'' if to.is_member else ', a guest'}", "signature": signature},
        targets=(colleague(to.id),),
        reaches=frozenset([principals.user(to.id)]),
    )


async def within_reach(access: Access) -> set[str] | None:
    """The people to whom Slack lets the asker write, or `None` for all. For a guest, those who share a channel."""
    if access.person.is_member:
        return None
    reached = {access.person.id}
    for channel in await access.directory.conversations.joined_by(access.person.id):
        reached.update(await access.audiences.members(principals.channel(channel)) or ())
    return reached


def _framed(text: str, signature: str, asker: Person) -> list[Block]:
    """The text is quoted between two lines of Behalf's own, so it cannot pass for a notice or a card."""
    quoted = "\n".join(f"> {line}" for line in text.splitlines())
    how_to_answer = f"To answer, write to @{asker.handle} yourself. A reply here comes to me, and not to {asker.name}."
    return [
        *blocks.paragraph(blocks.bold(f"{signature}:")),
        *markdown.render(quoted),
        blocks.small_print(how_to_answer),
    ]


def _once_sent(caller: Caller, to: Person) -> Sources:
    """Like a post, it keeps the marks of what it was written from. Its audience is the recipient."""
    label = f"a message from @{caller.access.person.handle}"
    return frozenset(replace(each, kind="dm", label=label) for each in once_posted(caller.possible_sources, to.id, ""))
