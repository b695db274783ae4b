"""Splits all that a message shows into parts, by whose words they are."""

from dataclasses import dataclass, field, replace

from bot.slack.emails import attached_to, email_text, is_email
from bot.slack.files import parse_file
from bot.slack.layout import TABLES, Layout, adds_to, lines, objects
from bot.slack.markup import escape
from storage.base import Json
from storage.content import Quote, Shape

FORWARD_KEYS = ("is_share", "is_msg_unfurl", "is_reply_unfurl")
PREVIEW_KEYS = ("from_url", "original_url", "is_app_unfurl", "app_unfurl_url")
# Of a longer email the beginning is shown with its message, and the whole is opened as a file.
EMAIL_CHARACTERS = 40_000


@dataclass
class Parts:
    """Reads one message. A part with no author is outside content, whoever posted it."""

    layout: Layout = field(default_factory=Layout)
    quotes: list[Quote] = field(default_factory=list)

    def of_person(self, raw: Json, author: str | None) -> str:
        """Returns what they typed. A person can make only rich text and tables, so any other block is an app's."""
        blocks, text = objects(raw.get("blocks")), raw.get("text") or ""
        typed = self.layout.read([each for each in blocks if each.get("type") == "rich_text"])
        for block in blocks:
            if block.get("type") in TABLES:
                self._add(Quote(author, self.layout.read(block), shape=Shape.CELLS))
        others = [each for each in blocks if each.get("type") not in ("rich_text", *TABLES)]
        self._add(Quote(None, self.layout.read(others)))
        self._attached(raw, author=author)
        # Their `text` is the same words as their rich text, and keeps a typed command exactly.
        return typed if adds_to(typed, text) else text

    def of_app(self, raw: Json, account: str | None) -> str:
        """Returns its blocks, after its `text` unless that only repeats them."""
        shown, text = self.layout.read(raw.get("blocks")), raw.get("text") or ""
        self._attached(raw, account=account)
        return lines([text, shown]) if not shown or adds_to(text, shown) else shown

    def _attached(self, raw: Json, *, author: str | None = None, account: str | None = None) -> None:
        for each in objects(raw.get("attachments")):
            blocks = objects(each.get("blocks"))
            if any(each.get(key) for key in FORWARD_KEYS):
                # An app can claim any author for what it attaches.
                self._forward(each, each.get("author_id") if author else None)
            elif any(each.get(key) for key in PREVIEW_KEYS):
                self._add(Quote(None, self.layout.attachment(each), shape=Shape.PREVIEW))
            elif author and blocks and all(block.get("type") in TABLES for block in blocks):
                self._add(Quote(author, self.layout.read(blocks), shape=Shape.CELLS))
                self._add(Quote(None, self.layout.attachment(each | {"blocks": None, "fallback": None})))
            else:
                self._add(Quote(None, self.layout.attachment(each), posted_as=account))
                for file in objects(each.get("files")):
                    self.layout.point_to(file)
        for file in objects(raw.get("files")):
            if file.get("mode") != "tombstone":
                self._file(file)

    def _forward(self, raw: Json, author: str | None) -> None:
        originals = objects([each.get("message") for each in objects(raw.get("message_blocks"))])
        original = {
            key: [each for holder in (*originals, raw) for each in objects(holder.get(key))]
            for key in ("blocks", "attachments", "files")
        }
        inner, content = Parts(), {**original, "text": raw.get("text")}
        text = inner.of_person(content, author) if author else inner.of_app(content, None)
        if not text and not any(original.values()):
            text = raw.get("fallback") or ""
        posted_at = f"(Posted at <{raw['from_url']}>)" if raw.get("from_url") else ""
        name = None if author else raw.get("author_name")
        self._add(Quote(author, lines([text, posted_at]), name, shape=Shape.FORWARD))
        # An app's forward may still show a title and fields.
        self._add(Quote(None, self.layout.attachment({key: raw.get(key) for key in ("title", "title_link", "fields")})))
        self.quotes += inner.quotes
        self.layout.files += (replace(file, is_borrowed=True) for file in inner.layout.files)

    def _file(self, file: Json) -> None:
        files = [file]
        if is_email(file):
            text = email_text(file)
            is_whole = file.get("plain_text") and len(text) <= EMAIL_CHARACTERS
            rest = "" if is_whole else "[The whole email is attached as a file]"
            self._add(Quote(None, lines([escape(text[:EMAIL_CHARACTERS]), rest]), shape=Shape.EMAIL))
            files = attached_to(file) if is_whole else [file, *attached_to(file)]
        self.layout.files += map(parse_file, files)

    def _add(self, quote: Quote) -> None:
        if quote.text.strip():
            self.quotes.append(quote)
