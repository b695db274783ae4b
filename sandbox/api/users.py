"""The `users.*` and `usergroups.*` methods."""

from sandbox.api.call import Call
from sandbox.api.paging import paginate
from sandbox.wire import Json, Refusal


def info(call: Call) -> Json:
    return {"user": call.person(call.required("user")).to_wire(with_email=call.workspace.app.sees_email)}


def by_email(call: Call) -> Json:
    address = call.required("email").lower()
    for user in call.workspace.directory.users.values():
        if user.email and user.email.lower() == address and not (user.outsider or user.deleted):
            return {"user": user.to_wire(with_email=True)}
    raise Refusal("users_not_found")


def list_all(call: Call) -> Json:
    page, paging = paginate(call, [user for user in call.workspace.directory.users.values() if not user.outsider])
    return {"members": [user.to_wire(with_email=call.workspace.app.sees_email) for user in page], **paging}


def list_groups(call: Call) -> Json:
    groups = call.workspace.directory.groups.values()
    return {"usergroups": [group.to_wire(with_users=call.flag("include_users")) for group in groups]}


def list_group_members(call: Call) -> Json:
    group = call.workspace.directory.group_with_id(call.required("usergroup"))
    if group is None:
        raise Refusal("no_such_subteam")
    return {"users": sorted(group.members)}
