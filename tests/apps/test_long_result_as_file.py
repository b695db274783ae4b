"""A typed command's long result is one file."""

import pytest

from tests.apps.scenes import add_app


@pytest.mark.slow
async def test_the_file_has_all_of_it_and_the_message_its_beginning(office, open_app):
    log = "=1+1,all is well\n" * 20_000 + "ERROR 42"
    open_app.offer("search", lambda *_: log, read_only=True)
    await add_app(office, "tracker", open_app)

    beginning, message = await office.dm(office.priya, "tracker_search")

    [file] = message.files
    assert file.name.endswith(".txt") and file.data.decode().endswith(log)
    assert f"All of it is in “{file.name}”" in beginning.plain and "I read only" not in beginning.plain
