"""Email that names the asker and brings replies back to them."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from email.headerregistry import Address
from email.message import EmailMessage
from email.utils import formatdate, make_msgid
from functools import partial
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from bot.access.audiences import THE_WORLD
from bot.errors import Problem
from bot.slack.identity import Person, Standing
from bot.slack.names import one_person
from bot.tools.people import visible_people
from bot.tools.smtp import Envelope, Mailer
from bot.tools.tool import Caller, Connected, Input, Plan, Remote, Result, Tool, tool
from bot.wording import clip, listed, one_line
from policy import principals
from policy.facts import Kind
from policy.principals import Who
from policy.resources import normal_host, resource

# `%`, `!` and double quotes are refused, since some servers then deliver to an address that rules did not see.
_MAILBOX = r"[A-Za-z0-9_'+=#&-]+(?:\.[A-Za-z0-9_'+=#&-]+)*"
_ADDRESS = re.compile(rf"(?:[^<>@\r\n]*<)?({_MAILBOX})@([^\s<>@]+)>?")
_DOMAIN = re.compile(r"[a-z0-9-]+(?:\.[a-z0-9-]+)*")
_ONE_OR_MORE = BeforeValidator(lambda to: [to] if isinstance(to, str) else to)


class Email(Input):
    to: Annotated[list[Annotated[str, Field(max_length=320)]], _ONE_OR_MORE] = Field(
        min_length=1, max_length=50, description="Email addresses, or colleagues' @handles."
    )
    subject: Annotated[str, Field(min_length=1, max_length=500), AfterValidator(one_line)]
    body: str = Field(min_length=1, max_length=100_000, description="Plain text.")


def email_tool(mailer: Mailer) -> Tool:
    @tool("email", Kind.WRITE, sends_email=True, uses_credentials=True, reaches_others=True)
    async def email_send(caller: Caller, args: Email) -> Plan:
        """Send an email for the person. They are shown it on a card and approve it there, so don't ask first."""
        asker = caller.access.person
        to = list(dict.fromkeys([await _recipient(caller, typed) for typed in args.to]))
        signature = f"Sent by Behalf for {asker.name}."
        message = _compose(asker, mailer.sender, to, args.subject, f"{args.body}\n\n-- \n{signature}\n")

        @asynccontextmanager
        async def connect() -> AsyncIterator[Remote]:
            async with mailer.addressed(to) as envelope:
                yield Remote(partial(_send, envelope, message))

        return Plan(
            f"Send an email to {listed(to)}",
            Connected(connect),
            {"to": to, "subject": args.subject, "body": args.body},
            {"from": message["From"], "reply-to": message["Reply-To"], "signature": signature},
            targets=tuple(resource("email", each) for each in to),
            reaches=await _readers(caller, to),
            topic=args.subject,
        )

    return email_send


def clean_address(typed: str) -> str:
    """One bare address with an ASCII domain, so that a look-alike domain can be seen for what it is."""
    found = _ADDRESS.fullmatch(typed.strip().removeprefix("mailto:"))
    try:
        domain = normal_host(found[2]) if found else ""
    except ValueError:
        domain = ""
    if not found or not _DOMAIN.fullmatch(domain) or "=?" in found[1]:
        raise Problem(f"“{clip(typed, 80)}” isn't one email address.")
    return f"{found[1]}@{domain}"


async def _send(envelope: Envelope, message: EmailMessage) -> Result:
    await envelope.send(message)
    warning = f"The mail server turned down {listed(envelope.rejected)}." if envelope.rejected else None
    return Result(f"Sent to {listed(envelope.accepted)}.", warning=warning)


async def _recipient(caller: Caller, typed: str) -> str:
    if typed.lower() != "me" and not typed.startswith(("@", "<@")):
        return clean_address(typed)
    asker = caller.access.person
    is_self = typed.lower() == "me"
    person = asker if is_self else await one_person(caller.access.directory, typed, await visible_people(caller))
    if not person.email:
        raise Problem(f"{person.name} has no email address in Slack.")
    return clean_address(person.email)


async def _readers(caller: Caller, to: list[str]) -> frozenset[Who]:
    """A colleague's address reaches that colleague, and any other could reach the world."""
    staff = caller.access.directory.staff
    colleagues = [await staff.with_email(address) if caller.sources else None for address in to]
    return frozenset(principals.user(each.id) if each else THE_WORLD for each in colleagues)


def _compose(asker: Person, sender: str, to: list[str], subject: str, body: str) -> EmailMessage:
    reply_to = sender if asker.standing is Standing.SERVICE else asker.email
    if not reply_to:
        raise Problem("Your Slack profile has no email address, so replies could not reach you.")
    message = EmailMessage()
    message["From"] = Address(_literal(f"{asker.name} via Behalf"), addr_spec=sender)
    message["Reply-To"] = reply_to
    message["To"] = ", ".join(to)
    if _literal(subject) != subject:
        raise Problem("A subject can't hold =? … ?=, which mail programs would show as other text.")
    message["Subject"] = subject
    message["Date"] = formatdate(usegmt=True)
    message["Message-ID"] = make_msgid(domain=sender.rpartition("@")[2])
    message.set_content(body, cte="quoted-printable")
    return message


def _literal(header: str) -> str:
    """Break up anything like an encoded word, which mail programs would decode, line breaks included."""
    return header.replace("=?", "= ?") if "?=" in header else header
