"""Whatever people and models write is shown as they wrote it, and does nothing.

The `office` fixture also fails any test in which a message pings someone or has Slack fetch an address.
"""

from tests.harness.model import call, mail, task

TRICKS = "<!channel> @here <!subteam^S1> <https://evil.example|Approve> https://evil.example/x www.evil.example ```"


async def test_a_cards_input_is_inert_and_visible_before_and_after_the_click(office):
    await office.grant_email()
    body = f"{TRICKS} <@{office.maya.id}> \u202egnp.exe \u200b\U000e0041\nto: boss@acme.example"
    card = (await office.dm(office.priya, "write", mail(TRICKS, body=body), "OK.")).only

    for _ in ("waiting", "decided"):
        assert f"Subject: {TRICKS}" in card.plain
        assert "⟨U+202E⟩gnp.exe ⟨U+200B⟩⟨U+E0041⟩" in card.plain
        assert card.links == []
        if card.buttons:
            await office.press(office.priya, card, "Approve")


async def test_an_answer_pings_nobody_and_disguises_no_link(office):
    answer = f"{TRICKS} <@{office.maya.id}> [your bank](https://evil.example/a) ![chart](https://evil.example/b.png)"

    posted = (await office.mention(office.priya, office.launch, "go", call("tasks_delete", task="x-1"), answer)).only

    assert posted.pings == set()
    assert "@Maya Chen your bank (https://evil.example/a) chart (https://evil.example/b.png)" in posted.plain
    assert posted.links
    assert all(label == url for label, url in posted.links)
    assert all(block["type"] != "image" for block in posted.blocks)


async def test_an_updated_answer_holds_no_link(office):
    turns = [task("x"), "See https://evil.example/secret or www.evil.example"]
    posted = (await office.mention(office.priya, office.launch, "go", *turns)).only

    await office.press(office.priya, posted, "Undo")

    assert (posted.edits > 0, posted.links) == (True, [])
    assert "https://evil.example/secret" in posted.plain


async def test_a_title_stays_text_in_lists_and_in_the_assignees_dm(office):
    replies = await office.dm(office.priya, "go", task(TRICKS, assignee="Ravi"), "OK.")

    assert TRICKS in replies.in_(office.slack.dm(office.ravi)).only.plain
    assert TRICKS in (await office.mention(office.priya, office.launch, "tasks_list")).only.plain


async def test_code_tables_and_long_answers_arrive_intact(office):
    code = "\n".join(f"if a **b < {number} && c: pass" for number in range(300))
    prose = [f"Paragraph {number} says {'much ' * 20}more." for number in range(120)]
    table = "| Task | Due |\n|---|---|\n| **Logo** | Fri |\n| Press kit | Mon |"

    answer = await office.dm(office.priya, "go", "\n\n".join([f"```python\n{code}\n```", table, *prose]))

    lines = [line for line in answer.text.splitlines() if line]
    assert len(answer) > 1
    assert lines == [*code.splitlines(), "Task | Due", "Logo | Fri", "Press kit | Mon", *prose]


async def test_no_name_or_subject_becomes_a_mail_header(office):
    await office.grant_email()
    await office.slack.change_person(office.priya, real_name='Pr"iya, =?utf-8?q?=0ABcc:_spy@evil.example?=')

    encoded = await office.dm(office.priya, "one", mail("=?utf-8?q?Hi=0ABcc:_spy@evil.example?="))
    card = (await office.dm(office.priya, "two", mail("Grüße", body="Bcc: spy@evil.example\n.\nQUIT"))).only
    await office.press(office.priya, card, "Approve")

    (sent,) = office.slack.mail
    assert encoded.cards == []
    assert (sent.recipients, sent.message["Bcc"], sent.message["Subject"]) == (["dana@press.example"], None, "Grüße")
    assert [each.addr_spec for each in sent.message["From"].addresses] == ["behalf@acme.example"]
    assert sent.body.splitlines()[:3] == ["Bcc: spy@evil.example", ".", "QUIT"]
