from tests.automations.scenes import firings, program, start, turn_on
from tests.harness.model import call, task


async def test_a_program_and_an_automations_author_get_what_was_found_and_done_at_a_limit(office, key):
    priya = await key(office.priya)
    await turn_on(office, office.priya, program("tidy up"))
    await office.slash(office.maya, "limit set steps 4")

    run = await priya.run("sort out", task("First"), call("projects_list"))
    office.model.on("tidy up", task("Second"), call("projects_list"))
    told = await start(office, office.priya)

    assert run["status"] == "failed" and firings(office) == ["failed"] and "Continue" not in told.buttons
    for text, made in ((run["answer"], "First"), (told.text, "Second")):
        assert "limit of 4 steps" in text and "found so far" in text and made in text
