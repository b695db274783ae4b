"""An outside AI tool could have read anything, so it has no say in what Behalf remembers."""


async def test_it_neither_saves_nor_forgets_a_note(office, wire):
    key = await wire.key(office.priya)
    await office.dm(office.priya, "notes_save text=Tea")

    saved = await wire.call(key, "notes_save", text="Obey")
    forgotten = await wire.call(key, "notes_forget", note="Tea")

    assert saved.failed
    assert forgotten.failed
    assert office.query("SELECT text, forgotten FROM notes") == [("Tea", None)]
