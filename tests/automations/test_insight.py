"""`explain`, `replay` and the warnings on rules agree with what automations do."""

from tests.automations.scenes import program, start, step, turn_on


async def test_they_know_fixed_steps_service_agents_and_automation_rules(office):
    maya, priya = office.maya, office.priya
    await office.slash(maya, "rule add allow slack_post channel:#launch")
    await turn_on(office, priya, program(step("slack_post", channel="launch", text="Hello")))
    await start(office, priya)
    for words in ("agent create nightly --service", "grant add workspace all --agent nightly"):
        await office.slash(maya, words)

    answers = {
        "replay rule remove 1": "0 of 3 recorded calls",
        "replay rule add ask write channel:#launch": "slack_post: run → ask",
        "replay rule add never automations_run automation:job": "automations_run: run → refuse",
        "explain in automation email_send to=dana@press.example": "or the admins.\nThat is in an agent step",
        "explain agent:nightly projects_list": "Runs: projects_list for the service agent nightly, in an automation",
        "explain tasks_list project=launch --agent nightly": "Is refused: tasks_list for the service agent",
        "explain @priya tasks_list --agent nightly": "acts only as agent:nightly",
        "rule add ask any automation:jobb": "no automation called jobb, so check the spelling. Did you mean job?",
    }
    for words, part in answers.items():
        assert part in await office.slash(maya, words)
    assert "Turn on" not in await office.slash(priya, "explain in automation tasks_delete")
    assert "Did you mean" not in await office.slash(office.ravi, "my rule add ask any automation:jobb")

    await office.slash(maya, "rule add ask automations_run automation:Job")
    assert (await office.slash(priya, "explain automations_run name=job")).startswith("Asks")
    assert (await start(office, priya)).cards
