"""A transcript in as few characters as keep its times and speakers: `[18:44] Name: words`."""

from collections.abc import Iterable

from bot.reading.transcripts.captions import Said

SHAPE = "a meeting's transcript"
ROW_SECONDS = 60


def clock(at: float) -> str:
    minutes, seconds = divmod(int(at), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}" if minutes >= 60 else f"{minutes}:{seconds:02}"


def compacted(lines: Iterable[Said]) -> str:
    """A row for each turn, and for each minute of a long one. Nobody's words can begin a row of their own."""
    turns: list[list[Said]] = []
    for line in lines:
        if turns and line.speaker == turns[-1][0].speaker and line.at < turns[-1][0].at + ROW_SECONDS:
            turns[-1].append(line)
        else:
            turns.append([line])
    rows = (f"[{clock(t[0].at)}] {t[0].speaker or 'Someone'}: {' '.join(line.text for line in t)}" for t in turns)
    return "\n".join(" ".join(row.split()) for row in rows)
