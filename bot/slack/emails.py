"""Emails that were sent to a channel or shared from a mail program. Slack keeps each as a file."""

from storage.base import Json

# An email's attachments have no ids of their own, so each is known by its email's id and its place in it.
PLACE = "-"


def is_email(file: Json) -> bool:
    return "email" in (file.get("filetype"), file.get("mode"))


def email_text(file: Json) -> str:
    """Its headers and as much of its body as Slack has given, as plain text."""
    headers = {
        **{name: ", ".join(map(_address, file.get(name.lower()) or ())) for name in ("From", "To", "Cc")},
        "Date": (file.get("headers") or {}).get("date"),
        "Subject": file.get("subject") or file.get("title") or file.get("name"),
        "Attachments": ", ".join(each["name"] for each in attached_to(file)),
    }
    head = "\n".join(f"{name}: {' '.join(str(value).split())}" for name, value in headers.items() if value)
    return f"{head}\n\n{file.get('plain_text') or file.get('preview_plain_text') or ''}".strip()


def attached_to(file: Json) -> list[Json]:
    """Its attachments, in the shape of Slack's files."""
    return [
        {
            "id": each.get("id") or f"{file.get('id')}{PLACE}{place}",
            "name": each.get("filename") or each.get("name") or "a file",
            "mimetype": each.get("mimetype"),
            "size": each.get("size"),
            "url_private": each.get("url") or each.get("url_private"),
        }
        for place, each in enumerate(file.get("attachments") or (), 1)
    ]


def attachment_of(email: Json, file_id: str) -> Json | None:
    """One of its attachments, which is posted wherever the email is."""
    posted = {key: email.get(key) for key in ("user", "channels", "groups", "ims", "shares")}
    return next((posted | each for each in attached_to(email) if each["id"] == file_id), None)


def _address(person: Json | str) -> str:
    if isinstance(person, str):
        return person
    name, address = person.get("name"), person.get("address")
    return str(f"{name} <{address}>" if name and address else address or person.get("original") or name or "")
