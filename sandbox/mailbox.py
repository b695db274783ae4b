"""An SMTP server that keeps every mail and passes none on."""

import asyncio
from dataclasses import dataclass
from email import message_from_bytes, policy
from email.message import EmailMessage
from typing import Literal
from weakref import WeakSet

from aiosmtpd.smtp import SMTP, Envelope, Session

from sandbox.changes import ChangeSignal

Step = Literal["RCPT", "DATA"]


@dataclass(frozen=True)
class Mail:
    """`recipients` are the envelope's, which need not match the headers."""

    recipients: list[str]
    message: EmailMessage

    @property
    def body(self) -> str:
        part = self.message.get_body(("plain", "html"))
        return str(part.get_content()).replace("\r\n", "\n") if part else ""

    @property
    def bcc(self) -> list[str]:
        """Those who got it although no header names them."""
        headers = [*self.message.get_all("To", []), *self.message.get_all("Cc", [])]
        named = {address.addr_spec for header in headers for address in header.addresses}
        return [each for each in self.recipients if each not in named]

    @property
    def attachments(self) -> list[tuple[str, bytes]]:
        parts = ((part.get_filename(""), part.get_payload(decode=True)) for part in self.message.iter_attachments())
        return [(name, data) for name, data in parts if isinstance(data, bytes)]


class Mailbox:
    """Addresses in `refuse` are turned down at RCPT. `addressed` has every address that was given there."""

    def __init__(self, changes: ChangeSignal) -> None:
        self.mail: list[Mail] = []
        self.refuse: set[str] = set()
        self.addressed: list[str] = []
        self.url = ""
        self._changes = changes
        self._held_at: Step | None = None
        self._released = asyncio.Event()
        self._connections: WeakSet[SMTP] = WeakSet()

    def hold(self, at: Step = "DATA") -> None:
        """Withhold each reply to that step. At DATA the mail is kept, so its sender cannot know whether it went."""
        self._held_at = at
        self._released.clear()

    def release(self) -> None:
        self._released.set()

    async def start(self, host: str) -> None:
        self._server = await asyncio.get_running_loop().create_server(self._accept, host, 0)
        self.url = f"smtp://{host}:{self._server.sockets[0].getsockname()[1]}"

    async def stop(self) -> None:
        self._server.close()
        for connection in list(self._connections):
            if connection.transport:
                connection.transport.close()
        await self._server.wait_closed()

    async def handle_RCPT(
        self, server: SMTP, session: Session, envelope: Envelope, address: str, options: list[str]
    ) -> str:
        self.addressed.append(address)
        await self._reach("RCPT")
        if address.lower() in {refused.lower() for refused in self.refuse}:
            return "550 5.1.1 No such mailbox"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server: SMTP, session: Session, envelope: Envelope) -> str:
        message = message_from_bytes(envelope.original_content or b"", policy=policy.default)
        self.mail.append(Mail(list(envelope.rcpt_tos), message))
        await self._reach("DATA")
        return "250 OK"

    async def _reach(self, step: Step) -> None:
        self._changes.announce()
        if step == self._held_at:
            await self._released.wait()

    def _accept(self) -> SMTP:
        # Without a host name aiosmtpd asks DNS for one, which can take seconds.
        connection = SMTP(self, hostname="localhost", enable_SMTPUTF8=True, loop=asyncio.get_running_loop())
        self._connections.add(connection)
        return connection
