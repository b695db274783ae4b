from tests.product.test_overwrites import READ, last_results, saves, versions, write


async def test_a_run_of_the_api_does_not_overwrite_a_colleagues_save(office, key):
    priya = await key(office.priya)
    await saves(office, office.priya, "One")
    await priya.run("read it", READ, conversation="plan")
    await saves(office, office.ravi, "One. Two")

    await priya.run("change it", write("Mine"), conversation="plan")
    assert "has changed since you read it" in last_results(office)[0]
    await priya.run("docs_write project=general title=Plan content=Typed")

    assert office.query("SELECT state FROM approvals") == [("waiting",)]
    assert versions(office) == ["One", "One. Two"]
