"""The people and channels that every sandbox starts with."""

from sandbox.workspace.directory import Directory


def add_cast(directory: Directory) -> None:
    maya = directory.add_person("maya", "Maya Chen", admin=True, tz="America/Los_Angeles")
    priya = directory.add_person("priya", "Priya Nair", role="editor", tz="Europe/London")
    ravi = directory.add_person("ravi", "Ravi Patel", role="reader", tz="Asia/Kolkata")
    gus = directory.add_person("gus", "Gus Lindqvist", guest=True, tz="Europe/Stockholm")
    olga = directory.add_person("olga", "Olga Petrova", outsider=True, role="partner", tz="Europe/Sofia")

    directory.add_channel("general", [maya, priya, ravi])
    directory.add_channel("launch", [maya, priya, ravi])
    directory.add_channel("leadership", [maya, priya], private=True)
    directory.add_channel("contractors", [maya, priya, gus])
    directory.add_channel("partners", [maya, priya, olga])

    directory.add_group("design", [priya, ravi])
