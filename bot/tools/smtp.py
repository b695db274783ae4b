"""Hands a message to the mail server, and knows what it cannot know."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from email.message import EmailMessage
from urllib.parse import unquote, urlsplit

import aiosmtplib

from bot.errors import OutcomeUnknown, Problem
from bot.wording import listed

log = logging.getLogger(__name__)

PORTS = {"smtp": 25, "smtp+starttls": 587, "smtps": 465}
TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class Mailer:
    url: str = field(repr=False)
    sender: str

    async def send(self, message: EmailMessage, to: list[str]) -> list[str]:
        """Returns the recipients that the server turned down, if it took the others."""
        async with self.connected() as smtp:
            try:
                rejected, _ = await smtp.send_message(message, sender=self.sender, recipients=to)
            except aiosmtplib.SMTPRecipientsRefused:
                raise Problem(f"The mail server turned down {listed(to)}. Nothing was sent.") from None
            except (aiosmtplib.SMTPSenderRefused, aiosmtplib.SMTPDataError) as error:
                raise Problem(f"The mail server refused it (code {error.code}). Nothing was sent.") from None
            except (aiosmtplib.SMTPException, OSError):
                raise OutcomeUnknown("The mail server stopped answering.") from None
        return list(rejected)

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[aiosmtplib.SMTP]:
        url = urlsplit(self.url)
        smtp = aiosmtplib.SMTP(
            hostname=url.hostname,
            port=url.port or PORTS[url.scheme],
            username=unquote(url.username) if url.username else None,
            password=unquote(url.password) if url.password else None,
            use_tls=url.scheme == "smtps",
            start_tls=url.scheme == "smtp+starttls",
            timeout=TIMEOUT_SECONDS,
        )
        try:
            await smtp.connect()
        except aiosmtplib.SMTPAuthenticationError:
            raise Problem("The mail server rejected my login. Nothing was sent.") from None
        except (aiosmtplib.SMTPException, OSError) as error:
            log.warning("Could not connect to the mail server: %s", error)
            raise Problem("I couldn't connect to the mail server. Nothing was sent.") from None
        try:
            yield smtp
            with suppress(aiosmtplib.SMTPException, OSError):
                await smtp.quit(timeout=2)
        finally:
            smtp.close()
