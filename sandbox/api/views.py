"""The `views.*` methods."""

from sandbox.api.call import Call
from sandbox.wire import Json, Refusal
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
    if call.args.get("hash", view.hash) != view.hash:
        raise Refusal("hash_conflict")
    call.workspace.modals.update(view, call.args.get("view"))
    return {"view": view.to_wire()}


def _find(call: Call) -> View:
    name = call.args.get("external_id") or call.required("view_id")
    for view in call.workspace.modals.all_open():
        if name in (view.id, view.definition.get("external_id")):
            return view
    raise Refusal("not_found")
