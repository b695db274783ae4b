"""A long text is not cut on its way to someone who will write it back."""

from tests.harness.model import call

READ = call("docs_read", project="general", title="Plan")


def paragraphs(count):
    return "".join(f"Paragraph {number} says something about item{number}.\n" for number in range(count))


def write(content):
    return call("docs_write", project="general", title="Plan", content=content)


async def test_the_longest_document_and_the_longest_notes_are_read_whole(office):
    text, notes = paragraphs(2200), "word " * 9998 + "LAST-WORD"
    await office.dm(
        office.ravi, "save them", write(text) + call("tasks_create", project="general", title="T", notes=notes)
    )

    told = await office.dm(office.priya, "read them", READ + call("tasks_list", task="general-1"), "Read.")

    document, task = office.model.prompts[-1].results
    assert len(text) > 95_000 and text in document and notes in task and told.only.plain == "Read."
    await office.dm(office.priya, "docs_read project=general title=Plan")
    [(answer,)] = office.query("SELECT answer FROM runs ORDER BY id DESC LIMIT 1")
    assert "item2199." in answer


async def test_a_document_that_a_follow_up_sees_shortened_counts_as_unread(office):
    text = paragraphs(300)
    await office.dm(office.ravi, "save it", write(text))
    await office.dm(office.priya, "read it", READ, "Read.")

    forgetful, careful = (
        text.replace("Paragraph 150 says something about item150.\n", ""),
        text.replace("item7.", "May."),
    )
    await office.dm(office.priya, "change it", write(forgetful), READ, write(careful), "Changed.")

    prompt = office.model.prompts[-1]
    assert "shortened here" in prompt.text and "text that you have not read" in prompt.results[0]
    assert office.query("SELECT content FROM document_versions ORDER BY number") == [(text,), (careful,)]


async def test_a_short_text_that_was_read_or_written_earlier_needs_no_second_reading(office):
    await office.dm(office.ravi, "save it", write('Café "One"\nTwo'))
    await office.dm(office.priya, "read it", READ, "Read.")

    for number, text in enumerate(['Café "Uno"\nTwo', 'Café "Uno"\nDos']):
        assert "Saved" in (await office.dm(office.priya, f"change {number}", write(text))).text
