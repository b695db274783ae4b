import asyncio
from email.message import EmailMessage
from urllib.parse import urlsplit

import aiosmtplib
import pytest


async def send(slack, *recipients):
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = "app@acme.example", recipients[0], "Héllo"
    message.set_content("The plan is ready.")
    server = urlsplit(slack.smtp_url)
    await aiosmtplib.send(
        message, recipients=recipients, hostname=server.hostname, port=server.port, local_hostname="localhost"
    )


async def test_mail_is_kept_with_its_envelope(slack):
    await send(slack, "a@b.example", "hidden@b.example")
    [mail] = slack.mail
    assert mail.recipients == ["a@b.example", "hidden@b.example"]
    assert (mail.message["Subject"], mail.body) == ("Héllo", "The plan is ready.\n")


async def test_a_refused_address_gets_nothing(slack):
    slack.mailbox.refuse = {"a@b.example"}
    with pytest.raises(aiosmtplib.SMTPRecipientsRefused):
        await send(slack, "a@b.example")
    assert slack.mail == []


async def test_held_mail_is_kept_but_not_confirmed(slack, client):
    slack.mailbox.hold()
    sending = asyncio.create_task(send(slack, "a@b.example"))
    await slack.until(lambda: slack.mail)
    await client.auth_test()
    assert not sending.done()
    slack.mailbox.release()
    await sending
