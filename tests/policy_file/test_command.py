"""`behalf policy`, with the manual's example."""

import pytest


@pytest.fixture
def policy(migrated, unstarted, tmp_path):
    async def run(verb, text, *options, encoding="utf-8"):
        (tmp_path / "policy.yml").write_text(text, encoding=encoding)
        return await unstarted.behalf.run("policy", verb, "policy.yml", *options)

    return run


async def test_the_example_is_tested_tried_and_applied_while_the_server_runs(office, policy, example):
    tested, tried = await policy("test", example), await policy("apply", example, "--dry-run")
    assert (tested.code, tested.output) == (0, "3 tests passed.\n")
    assert office.query("SELECT * FROM records") == []

    applied = await policy("apply", example)

    *difference, ending = applied.output.splitlines()
    assert (applied.code, difference) == (0, tried.output.splitlines()[:-1])
    assert {"+ Created the agent planner.", "~ planner, limit on steps: 200 → 20"} < set(difference)
    assert ending == f"Made {len(office.query('SELECT 1 FROM records'))} changes."
    await office.dm(office.ravi, "tasks_create project=general title=Logo")
    assert office.query("SELECT state FROM calls") == [("waiting",)]
    exported = await office.behalf.run("policy", "export")
    again = await policy("apply", exported.output, encoding="utf-16")
    assert (again.code, again.output) == (0, "The policy is as the file says already.\n")


async def test_a_file_that_misses_has_no_tests_or_is_unreadable_fails(unstarted, policy, example):
    missing = example.replace("expect: ask", "expect: run")
    line = example.splitlines().index('  - person: "@ravi"') + 1
    miss = f"Line {line}: “tasks_create project=general title=Logo”: expected run, got ask by row 6. An admin's rule"

    for finished, told in [
        (await policy("test", missing), miss),
        (await policy("apply", missing), "1 of 3 tests failed.\nNothing was changed."),
        (await policy("test", "tests: []"), "has no `tests`"),
        (await policy("apply", "rules: []\n# é", encoding="cp1252"), "Line 2: This is not UTF-8"),
        (await policy("apply", "#" * 2_000_001), "the limit is 2,000,000 bytes"),
    ]:
        assert (finished.code, told in finished.output) == (1, True), finished.output
    assert unstarted.query("SELECT * FROM records") == []
