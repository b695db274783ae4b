"""Hands a message to the mail server, and tells a sure failure from an unknown outcome."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from ipaddress import ip_address
from urllib.parse import unquote, urlsplit

import aiosmtplib

from bot.errors import OutcomeUnknown, Problem
from bot.network import is_about_certificate
from bot.wording import listed

log = logging.getLogger(__name__)

PORTS = {"smtp": 25, "smtp+starttls": 587, "smtps": 465}
TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class Envelope:
    """An SMTP session in which the server has accepted the recipients. Nothing is sent until `send` is called."""

    smtp: aiosmtplib.SMTP
    accepted: list[str]
    rejected: list[str]

    async def send(self, message: bytes) -> None:
        try:
            await self.smtp.data(message)
        except aiosmtplib.SMTPDataError as error:
            raise _refusal(error) from None
        except (aiosmtplib.SMTPException, OSError):
            raise OutcomeUnknown("The mail server stopped answering.") from None


@dataclass(frozen=True)
class Mailer:
    url: str = field(repr=False)
    sender: str

    @asynccontextmanager
    async def addressed(self, to: list[str]) -> AsyncIterator[Envelope]:
        """Raises `Problem` unless the server takes at least one recipient."""
        async with self.connected() as smtp:
            try:
                await smtp.mail(self.sender)
                accepted = [each for each in to if await _takes(smtp, each)]
            except aiosmtplib.SMTPResponseException as error:
                raise _refusal(error) from None
            except (aiosmtplib.SMTPException, OSError):
                raise Problem("The mail server stopped answering. Nothing was sent.") from None
            if not accepted:
                raise Problem(f"The mail server turned down {listed(to)}. Nothing was sent.")
            yield Envelope(smtp, accepted, [each for each in to if each not in accepted])

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[aiosmtplib.SMTP]:
        url = urlsplit(self.url)
        # With a login, `smtp://` takes up STARTTLS wherever it is offered.
        if_offered = None if url.scheme == "smtp" and url.username else False
        smtp = aiosmtplib.SMTP(
            hostname=url.hostname,
            port=url.port or PORTS[url.scheme],
            use_tls=url.scheme == "smtps",
            start_tls=url.scheme == "smtp+starttls" or if_offered,
            timeout=TIMEOUT_SECONDS,
        )
        try:
            await _open(smtp, unquote(url.username or ""), unquote(url.password or ""))
            yield smtp
            with suppress(aiosmtplib.SMTPException, OSError):
                await smtp.quit(timeout=2)
        finally:
            smtp.close()


def is_encrypted(smtp: aiosmtplib.SMTP) -> bool:
    return smtp.get_transport_info("sslcontext") is not None


async def _open(smtp: aiosmtplib.SMTP, user: str, password: str) -> None:
    try:
        await smtp.connect()
        if user:
            if not is_encrypted(smtp) and not ip_address(smtp.get_transport_info("peername")[0]).is_loopback:
                raise Problem("The mail server offers no encryption, so I won't send it my password. Nothing was sent.")
            await smtp.login(user, password)
    except aiosmtplib.SMTPAuthenticationError:
        raise Problem("The mail server rejected my login. Nothing was sent. Tell an admin.") from None
    except (aiosmtplib.SMTPException, OSError) as error:
        log.warning("Could not connect to the mail server: %s", error)
        if is_about_certificate(error):
            raise Problem("I don't trust the mail server's certificate. Nothing was sent. Tell an admin.") from None
        raise Problem("I couldn't connect to the mail server. Nothing was sent.") from None


async def _takes(smtp: aiosmtplib.SMTP, recipient: str) -> bool:
    try:
        await smtp.rcpt(recipient)
    except aiosmtplib.SMTPRecipientRefused:
        return False
    return True


def _refusal(error: aiosmtplib.SMTPResponseException) -> Problem:
    return Problem(f"The mail server refused it (code {error.code}). Nothing was sent.")
