import pytest

from tests.sandbox.blocks import actions, button, markdown, plain, rich, section

NO_UNFURL = {"unfurl_links": False, "unfurl_media": False}


@pytest.fixture
def post(slack, client, launch):
    async def post(*blocks, text="Fallback", **options):
        await client.chat_postMessage(channel=launch.id, text=text, blocks=list(blocks), **options)
        return slack.bot_messages[-1]

    return post


async def test_typed_text_is_encoded(slack, priya, launch):
    typed = "@Behalf a<b & @ravi, @design, @nobody in #launch: x@y.example https://y.example/?a=1&b=2."
    message = await slack.say(priya, launch, typed)
    assert message.text == (
        f"<@{slack.bot_user_id}> a&lt;b &amp; <@{slack.people['ravi'].id}>, "
        f"<!subteam^{slack.groups['design'].id}|@design>, @nobody in <#{launch.id}|launch>: "
        "<mailto:x@y.example|x@y.example> <https://y.example/?a=1&amp;b=2>."
    )
    assert message.plain == typed


@pytest.mark.parametrize(
    ("typed", "sent"),
    [
        ("See example.com.", "See <http://example.com|example.com>."),
        ("site:Docs.Example.ORG", "site:<http://Docs.Example.ORG|Docs.Example.ORG>"),
        ("(example.com/a?b=1)", "(<http://example.com/a?b=1|example.com/a?b=1>)"),
        ("example.com:8080", "<http://example.com:8080|example.com:8080>"),
        ("www.acme.example", "<http://www.acme.example|www.acme.example>"),
        ("jo.co@example.com", "<mailto:jo.co@example.com|jo.co@example.com>"),
        ("notes.txt, app.config and example.com.bak", "notes.txt, app.config and example.com.bak"),
    ],
)
async def test_a_bare_domain_becomes_a_link(slack, priya, launch, typed, sent):
    assert (await slack.say(priya, launch, typed)).text == sent


async def test_a_bare_domain_is_fetched(post):
    assert (await post(section("See example.com"))).unfurled == ["http://example.com"]


@pytest.mark.parametrize(
    ("block", "pings"),
    [
        (section("<!channel> <@U1> <!subteam^S1>"), {"channel", "U1", "S1"}),
        (section("`<!here>`"), {"here"}),
        (section("@here"), {"here"}),
        (section("@here &lt;!channel&gt;", verbatim=True), set()),
        (markdown("**<!everyone>**"), {"everyone"}),
        (markdown("&lt;!everyone&gt;"), set()),
        (rich({"type": "broadcast", "range": "here"}), {"here"}),
        (rich({"type": "text", "text": "<!here> @here"}), set()),
        ({"type": "section", "text": plain("<!here>")}, set()),
    ],
)
async def test_who_is_pinged(post, block, pings):
    assert (await post(block)).pings == pings


async def test_the_text_behind_blocks_still_pings(post):
    assert (await post(section("Quiet"), text="<!channel>")).pings == {"channel"}


@pytest.mark.parametrize(
    ("options", "fetched"),
    [({}, ["https://a.example"]), ({"unfurl_links": False}, ["https://a.example"]), (NO_UNFURL, [])],
)
async def test_addresses_are_fetched_unless_both_switches_are_off(post, options, fetched):
    message = await post(markdown("[the plan](https://a.example)"), **options)
    assert message.links == [("the plan", "https://a.example")]
    assert message.unfurled == fetched


async def test_an_update_always_fetches(client, post, launch):
    message = await post(text="Working", **NO_UNFURL)
    await client.chat_update(channel=launch.id, ts=message.ts, text="See https://a.example")
    assert (message.edits, message.unfurled) == (1, ["https://a.example"])


async def test_plain_is_what_a_person_reads(post, priya):
    message = await post(
        {"type": "header", "text": plain("Plan")},
        section(f"*For <@{priya.id}>*, in snake_case_name &amp; `a*b*c`\n```x = 1```"),
        markdown("1. **One**\n2. Two\n\n| A | B |\n|---|---|\n| 1 | 2 |"),
        actions(button("Approve")),
    )
    assert message.plain == "Plan\nFor @priya, in snake_case_name & a*b*c\nx = 1\n1. One\n2. Two\nA | B\n1 | 2"
    assert message.buttons == ["Approve"]
