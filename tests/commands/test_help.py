"""`help` and `whoami` tell each person what is true for them."""


async def test_help_shows_the_commands_that_the_person_can_use(office):
    for_a_member = await office.slash(office.priya, "help")

    assert "/behalf project share NAME WHO read|edit" in for_a_member
    assert "/behalf grant" not in for_a_member
    assert "/behalf grant add" in await office.slash(office.maya, "help")
    assert await office.slash(office.priya, "") == for_a_member
    for typed in ("help project", "project --help", "project share launch —help"):
        about_one_topic = await office.slash(office.priya, typed)
        assert "/behalf project share" in about_one_topic
        assert "whoami" not in about_one_topic


async def test_replies_are_private_and_only_for_people_of_this_organisation(office):
    (reply,) = await office.slack.command(office.priya, "whoami", office.launch)

    assert reply.visible_to == office.priya.id
    assert await office.slash(office.olga, "whoami") == "I only act for people of this organisation."


async def test_whoami_says_what_runs_in_each_place(office):
    await office.grant_email()
    await office.project(office.priya, "website", "#contractors read")

    member, guest = await office.slash(office.priya, "whoami"), await office.slash(office.gus, "whoami")

    in_dm, in_channel = member.split("In a channel")
    assert "Priya Nair (@priya), a full member" in in_dm
    assert "Asks for approval: tasks_delete, email_send and projects_share" in in_dm
    assert "Only in a DM: tasks_delete, email_send and projects_share" in in_channel
    assert "general (edit), website (edit)\n" in member
    assert "a guest" in guest
    assert "Not available: slack_dm, slack_post, web_fetch and email_send" in guest
    assert "Projects\nwebsite (read)\n" in guest


async def test_whoami_and_the_project_list_heed_never_rules(office):
    await office.project(office.priya, "hr", "everyone edit")
    await office.slash(office.maya, "rule add never read project:hr for @ravi")
    await office.slash(office.maya, "rule add never write project:general for @ravi")

    assert "Projects\ngeneral (read)\n" in (await office.slash(office.ravi, "whoami"))
    assert (await office.slash(office.ravi, "project list")).strip() == "general: You can read it."
