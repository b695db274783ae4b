"""The `views.*` methods."""

from sandbox.api.call import Call
from sandbox.wire import Json, Refusal, Violation
from sandbox.workspace.view import View


def open_modal(call: Call) -> Json:
    modals = call.workspace.modals
    person = modals.redeem_trigger(call.required("trigger_id"))
    return {"view": modals.open(person, call.args.get("view")).to_wire()}


def push(call: Call) -> Json:
    modals = call.workspace.modals
    person = modals.redeem_trigger(call.required("trigger_id"))
    return {"view": modals.push(person, call.args.get("view")).to_wire()}


def update(call: Call) -> Json:
    view = _find(call)
    _check_hash(call, view)
    call.workspace.modals.update(view, call.args.get("view"))
    return {"view": view.to_wire()}


def publish(call: Call) -> Json:
    if not call.workspace.app.has_home_tab:
        raise Violation("not_enabled", "the manifest does not set home_tab_enabled")
    person = call.person(call.required("user_id"))
    if current := call.workspace.homes.of(person):
        _check_hash(call, current)
    return {"view": call.workspace.homes.publish(person, call.args.get("view")).to_wire()}


def _check_hash(call: Call, view: View) -> None:
    if call.args.get("hash", view.hash) != view.hash:
        raise Refusal("hash_conflict")


def _find(call: Call) -> View:
    name = call.args.get("external_id") or call.required("view_id")
    for view in call.workspace.modals.all_open() + call.workspace.homes.all():
        if name in (view.id, view.definition.get("external_id")):
            return view
    raise Refusal("not_found")
