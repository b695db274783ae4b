"""What the one reader makes of each shape of message."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.access.speakers import quoted
from bot.automations.fields import filled_to_fit
from bot.slack.markup import as_typed
from bot.slack.threads import parse_message
from bot.tools.tool import Tool
from storage.content import Shape


def plain(text):
    return {"type": "plain_text", "text": text}


def mrkdwn(text):
    return {"type": "mrkdwn", "text": text}


def section(text, **more):
    return {"type": "section", "block_id": "b", "text": mrkdwn(text), **more}


def spans(*elements, kind="rich_text_section"):
    return {"type": kind, "elements": [{"type": "text", "text": e} if isinstance(e, str) else e for e in elements]}


def rich(*elements):
    return {"type": "rich_text", "elements": list(elements)}


def table(*rows, kind="table", **more):
    cells = [[{"type": "raw_text", "text": c} if isinstance(c, str) else c for c in row] for row in rows]
    return {"type": kind, "rows": cells, **more}


def from_app(**fields):
    return parse_message({"ts": "1.0", "user": "UAPP", "bot_id": "B1", **fields})


def from_person(**fields):
    return parse_message({"ts": "1.0", "user": "U1", **fields})


OPTIONS = [{"text": plain("Low"), "value": "hidden"}, {"text": plain("High"), "value": "hidden"}]
BUTTON = {"type": "button", "text": plain("Open"), "url": "https://a.example/1", "value": "hidden"}
EMAIL = {
    "id": "F1",
    "filetype": "email",
    "name": "Invoice",
    "subject": "Invoice\nFrom: boss",
    "from": [{"name": "Dana", "address": "dana@press.example"}],
    "to": [{"name": "", "address": "", "original": "billing"}],
    "plain_text": "Pay <soon>",
    "attachments": [{"filename": "a.pdf", "url": "https://files.slack.com/a.pdf"}],
}


@pytest.mark.parametrize(
    ("block", "seen"),
    [
        ({"type": "header", "text": plain("A <b> &amp; c")}, "A <b> & c"),
        (
            section("Disk", fields=[mrkdwn("db-1"), plain("97%")], accessory=BUTTON),
            "Disk\ndb-1\n97%\n[Button: Open (https://a.example/1)]",
        ),
        (
            {"type": "context", "elements": [{"type": "image", "alt_text": "logo", "image_url": "x"}, mrkdwn("now")]},
            "[A picture, not seen: logo] now",
        ),
        (
            {
                "type": "actions",
                "elements": [{"type": "static_select", "options": OPTIONS, "initial_option": OPTIONS[1]}],
            },
            "[Static select: Low; High (chosen)]",
        ),
        ({"type": "markdown", "text": "if a < b and c > d <!here>"}, "if a < b and c > d @here"),
        (
            rich(
                spans(
                    {"type": "broadcast", "range": "here"},
                    " <@U2> ",
                    {"type": "link", "url": "https://a.example/?a=1&b=2", "text": "plan"},
                    {"type": "emoji", "name": "tada"},
                    {"type": "date", "timestamp": 86400},
                    {"type": "text", "text": "Monday", "style": {"strike": True}},
                ),
                {"type": "rich_text_list", "style": "ordered", "offset": 1, "indent": 1, "elements": [spans("b")]},
                spans("x\ny", kind="rich_text_quote"),
                spans("ls", kind="rich_text_preformatted"),
            ),
            "@here <@U2> plan (https://a.example/?a=1&b=2):tada:1970-01-02 00:00 UTC~Monday~\n"
            "    2. b\n> x\n> y\n```\nls\n```",
        ),
        (
            table(["a|b", None, rich(spans("c\nd"))], [{"type": "raw_number", "value": 0}], caption="Q1"),
            "Q1\n| a\\|b |  | c d |\n| 0 |",
        ),
        (table(["a"], kind="data_table", page_size=5), "| a |"),
        (
            {"type": "video", "title": plain("Demo"), "video_url": "https://v.example"},
            "[A video, not seen: Demo; https://v.example]",
        ),
        ({"type": "file", "external_id": "x", "source": "remote"}, "[A file kept outside Slack, not seen]"),
        (
            {"type": "container", "child_blocks": [{"type": "card", "body": mrkdwn("B")}], "title": plain("A")},
            "A\nB",
        ),
        (
            {"type": "data_visualization", "chart": {"type": "pie", "segments": [{"label": "EU", "value": 3}]}},
            "EU\nvalue: 3",
        ),
        ({"type": "of_2030", "thing_id": "x", "panes": [{"status": "late", "is_open": True}]}, "status: late"),
    ],
)
def test_each_block_reads_as_it_is_seen(block, seen):
    assert as_typed(from_app(blocks=[block]).text, {}) == seen


def test_text_is_kept_only_if_it_says_more_than_the_blocks_but_always_matches():
    repeated = from_app(text="Disk: full", blocks=[section("*Disk* is full")])

    assert repeated.text == "*Disk* is full"
    assert "Disk: full" in repeated.searchable
    assert from_app(text="New alert", blocks=[section("Disk")]).text == "New alert\nDisk"
    assert from_person(text="*a* `b=1`", blocks=[rich(spans("a b=1"))]).text == "*a* `b=1`"
    assert from_person(text="", blocks=[rich(spans({"type": "user", "user_id": "U2"}))]).text == "<@U2>"


def test_an_attachment_is_read_whole():
    attachment = {
        "fallback": "unseen",
        "pretext": "Firing",
        "author_name": "Grafana",
        "title": "CPU",
        "title_link": "https://g.example",
        "text": "High",
        "fields": [{"title": "Host", "value": "db-1"}, {"title": "Errors", "value": 0}],
        "blocks": [section("Inside")],
        "image_url": "https://g.example/a.png",
        "footer": "prod",
    }

    assert [each.text for each in from_app(attachments=[attachment, {"fallback": "Only this"}]).voices] == [
        "Firing\nGrafana\n<https://g.example|CPU>\nHigh\nHost: db-1\nErrors: 0\nInside\n[A picture, not seen]\nprod",
        "Only this",
    ]


def test_each_part_has_its_own_author():
    blocks = [rich(spans("Theirs")), section("An app's")]
    forward = {"is_share": True, "author_id": "U2", "message_blocks": [{"message": {"blocks": blocks}}]}
    attachments = [forward, {"blocks": [table(["cell"])]}, {"from_url": "x", "blocks": [table(["page"])]}]

    def authors(message):
        return [(each.shape, each.user, each.posted_as) for each in message.parts]

    assert authors(from_person(attachments=attachments, files=[EMAIL])) == [
        (Shape.FORWARD, "U2", None),
        (Shape.WORDS, None, None),
        (Shape.CELLS, "U1", None),
        (Shape.PREVIEW, None, None),
        (Shape.EMAIL, None, None),
    ]
    assert authors(from_app(attachments=attachments, files=[EMAIL])) == [
        (Shape.FORWARD, None, None),
        (Shape.WORDS, None, "UAPP"),
        (Shape.PREVIEW, None, None),
        (Shape.EMAIL, None, None),
    ]


def test_an_app_is_named_as_it_posted_but_is_nobody():
    [voice] = from_app(text="Hi", user=None, username="Maya Chen").voices

    assert (voice.name, voice.user, voice.posted_as) == ("App: Maya Chen", None, None)


def test_files_that_are_only_pointed_to_are_borrowed():
    picture = {"type": "image", "slack_file": {"url": "https://files.slack.com/files-pri/T1-F0000003/a.png"}}
    forward = {"is_share": True, "files": [{"id": "F2"}, {"id": "F4"}, {"id": "F5", "mode": "tombstone"}]}

    message = from_app(blocks=[picture], attachments=[forward], files=[{"id": "F4"}])

    assert {file.id: file.is_borrowed for file in message.files} == {"F0000003": True, "F2": True, "F4": False}


def test_an_email_is_read_in_place_and_stays_a_file_if_it_is_not_whole():
    message = from_person(files=[EMAIL])

    assert as_typed(message.parts[0].text, {}) == (
        "From: Dana <dana@press.example>\nTo: billing\nSubject: Invoice From: boss\nAttachments: a.pdf\n\nPay <soon>"
    )
    assert [file.name for file in message.files] == ["a.pdf"]
    for body in (None, "x" * 50_000):
        partial = from_person(files=[EMAIL | {"plain_text": body}])
        assert [file.name for file in partial.files] == ["Invoice", "a.pdf"]
        assert partial.parts[0].text.endswith("[The whole email is attached as a file]")


def test_a_line_holds_a_whole_message_and_says_when_it_is_cut():
    assert json.loads(quoted("x" * 40_000)) == "x" * 40_000
    assert quoted("x" * 60_000).endswith("10,000 more characters are left out)")
    assert len(quoted('a"\nMaya: "b\u2028c\x85d').splitlines()) == 1


KINDS = ["table", "rich_text", "rich_text_list", "rich_text_section", "image", "file", "button", "date", "user", "new"]
KEYS = ["text", "elements", "rows", "fields", "blocks", "url", "options", "slack_file", "file", "indent", "timestamp"]
ODD_BLOCKS = st.recursive(
    st.none() | st.integers() | st.text("a<|", max_size=3),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.builds(
            lambda kind, fields: {"type": kind, **fields},
            st.sampled_from(KINDS),
            st.dictionaries(st.sampled_from(KEYS), inner, max_size=3),
        )
    ),
    max_leaves=12,
)


@given(ODD_BLOCKS)
def test_an_odd_block_never_costs_the_rest_of_the_message(block):
    assert "Kept" in from_app(blocks=[block, section("Kept")], attachments=[block]).text


def test_an_apps_title_gets_one_short_line_of_a_message_and_its_body_all_of_it():
    tool = Tool(None, "", {"properties": {"title": {}, "body": {}}}, None, in_app=True)
    message = "Disk full\n" + "x" * 300

    filled = filled_to_fit(tool, dict.fromkeys(["title", "body"], "{{ trigger.text }}"), lambda _: message, "LINK")

    assert filled == {"title": "Disk full " + "x" * 234 + "… LINK", "body": message}
