"""Times as a reader's own clock shows them. "5 minutes ago" would go stale on a view that stays."""

from datetime import datetime

from bot.slack.identity import Person


def moment(at: float, reader: Person) -> str:
    local = datetime.fromtimestamp(at, reader.zone)
    year = "" if local.year == reader.today().year else f" {local.year}"
    return f"{local.day} {local:%b}{year}, {local:%H:%M}"
