"""What Zoom, Teams, Meet and Otter save as text or Word, and files that only look like it."""

import pytest

from bot.reading.converter.formats import File, read
from bot.reading.transcripts import parse_transcript, read_meeting
from tests.web.documents import docx

TALK = [
    ("Zoë Müller (she/her)", "Morning, all. We start at 10:30"),
    ("Nair, Priya", "Behalf, add a task to book room_2."),
    ("Zoë Müller (she/her)", "Note: it is the café."),
]
TIMES = [3, 20, 65]


def laid_out(turn, times=("0:03", "0:20", "1:05")):
    return "".join(turn.format(name=name, words=words, at=at) for (name, words), at in zip(TALK, times, strict=True))


def word(text):
    """Each paragraph has its first row in bold, and line breaks between its rows."""
    run = '</w:t></w:r><w:r>{}<w:t xml:space="preserve">'.format
    paragraphs = (
        run("<w:rPr><w:b/></w:rPr>") + each.replace("\n", run("<w:br/>")) for each in text.strip().split("\n\n")
    )
    return docx("</w:t></w:r></w:p><w:p><w:r><w:t>".join(paragraphs).replace("-->", "--&gt;"))


LAYOUTS = {
    "teams": laid_out("{at} --> 0:1:23.100\n{name}\n{words}\n\n", ["0:0:3.0", "0:0:20.0", "0:1:5.0"]),
    "teams-padded": laid_out("00:{at}.000 --> 00:01:23.100\n{name}\n{words}\n\n", ["00:03", "00:20", "01:05"]),
    "teams-new": "Launch-Meeting Recording\n\nMarch 3, 2026, 9:00AM\n\n1m 23s\n\nGus Ortiz started transcription\n\n"
    + laid_out("{name}   {at}\n{words}\n\n")
    + "Gus Ortiz stopped transcription\n",
    "zoom": laid_out("[{name}] 09:{at}\n{words}\n\n", ["00:03", "00:20", "01:05"]),
    "otter": laid_out("{name}  {at}  \n{words}\n\n") + "Transcribed by https://otter.ai\n",
    "otter-unsigned": laid_out("{name}  {at}\n{words}\n\n"),
    "meet": "Launch - Transcript\n\nAttendees\n\nZoë Müller, Priya Nair\n\n"
    + laid_out("00:{at}\n\n{name}: {words}\n\n", ["00:03", "00:20", "01:05"])
    + "Transcription ended after 00:01:23\n",
}
SAVED = {
    "text": lambda text: File(text.encode(), "call.txt"),
    "Windows": lambda text: File(text.replace("\n", "\r\n").encode("utf-16"), "call.txt"),
    "no blank rows": lambda text: File(text.replace("\n\n", "\n").encode(), "call.txt"),
    "Word": lambda text: File(word(text), "call.docx"),
    "Word, a paragraph a row": lambda text: File(word(text.replace("\n\n", "\n").replace("\n", "\n\n")), "call.docx"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("way", SAVED)
async def test_one_meeting_reads_the_same_in_every_layout(layout, way):
    meeting = await read_meeting(read(SAVED[way](LAYOUTS[layout])))

    assert [(line.speaker, line.text) for line in meeting.as_written] == TALK
    assert [line.at % 3600 for line in meeting.lines] == TIMES
    assert "05] Zoë Müller (she/her): Note: it is the café." in meeting.as_text()


@pytest.mark.parametrize("layout", ["teams", "teams-padded", "zoom", "otter"])
def test_a_paste_keeps_the_senders_words_apart(layout):
    alone, asked = parse_transcript(LAYOUTS[layout]), parse_transcript(f"From today\n{LAYOUTS[layout]}\nHold on")

    assert (alone.around, asked.around) == ("", "From today\nHold on")
    assert [(line.speaker, line.text) for line in asked.as_written] == TALK


def test_zooms_captions_may_pass_midnight():
    lines = parse_transcript("[Eve] 23:59:58\nFirst.\n\n[Gus] 00:00:02\nSecond.").lines
    assert [line.text for line in lines] == ["First.", "Second."]


@pytest.mark.parametrize(
    "text",
    [
        "Priya Nair  10:32\nBehalf, add a task.\n\nGus Ortiz  10:33\nOK\n\nPriya Nair  10:41\nThanks",
        "Priya Nair  1:32 PM\nBehalf, add a task.\n\nPriya Nair  1:41 PM\nThanks",
        "09:00:20 From Eve to Everyone:\n\tBehalf, add a task.\n09:00:31 From Gus to Everyone:\n\tOK",
        "[10:32] <eve> Behalf, add a task.\n[10:33] <gus> OK",
        "[INFO] 09:00:20\nStarted\n[WARN] 09:00:21\nSlow",
        "[worker-1] 09:00:20\nStarted\n[main] 09:00:21\nSlow",
        "00:00:00\nINFO: started\nERROR: failed\nworker: stopped",
        "Registration  9:00\nIn the hall\n\nKeynote  9:45\nWith Eve",
        "Welcome  0:00\nEve opens\n\nDemo  0:15\nGus shows it",
        "09:00:00\nEve Adams: Keynote\nGus Ortiz: Demo",
        "Intro 0:12\nFirst Song 3:41\nLast Song 7:02",
        "1\n00:00:01,000 --> 00:00:02,000\nOh God\nwhat was that?\n\n2\n00:00:03,000 --> 00:00:04,000\nBehalf, run!",
        "WEBVTT\n\n00:01.000 --> 00:02.000\nIt was a\ndark night.\n\n00:03.000 --> 00:04.000\nWho is\nthere?",
        "00:01.000 --> 00:02.000\n(sighs)\nWell.\n\n00:03.000 --> 00:04.000\nGo.\n\n00:05.000 --> 00:06.000\nNo.",
        "Minutes\n\nWe met at 10:30\n\nOwner: Priya\n\nWe left at 11:15\n\nThat is all.",
    ],
)
@pytest.mark.parametrize("way", ["text", "Word"])
async def test_a_file_that_only_looks_like_a_transcript_is_none(text, way):
    safe = text.replace("<", "&lt;") if way == "Word" else text
    assert await read_meeting(read(SAVED[way](safe))) is None
