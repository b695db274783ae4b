"""How an app's tools are sorted. Many of the names are those of well-known servers."""

import pytest

from bot.connections.apps.definitions import Definition
from storage import policies
from tests.apps.scenes import add_app

UNHINTED = {
    "read": """list_issues getJiraIssue notion-search list_payments get_terms get_commit get_merge_request issue_read
        git_log check_status get_transactions get_scheduled_transactions list_merge_requests retrieve_balance
        get_cleanup_policy kubectl_get""",
    "write": """create_issue update_issue save_issue close_issue issue_write editJiraIssue transitionJiraIssue
        notion-create-pages API-patch-block-children create_merge_request create_invoice create_subscription_plan
        create_work_order add_follow_up slack_post_message append_to_file git_commit change_status transition_status
        log_time share_list get_or_create_user mark_read update_user_info""",
    "destructive": """deleteRepo find_and_remove merge_pull_request merge_merge_request uninstall_helm_chart
        deactivate_user cancel_subscription transfer_repository close_account create_and_deploy write_file
        create_or_update_file push_files update_password update_user_role kubectl_apply dismiss_comment
        search_and_replace execute_sql reserve_hotel git_checkout rerun_check check_in query frobnicate 删除""",
    "binding": """create_payment accept_terms place_order schedule_transaction update_scheduled_transaction send_money
        create_refund create_order accept_dispute_claim create_subscription initiate_wire_transfer create_transfer
        execute_trade top_up_wallet set_up_direct_debit settle_invoice sign_document book_flight
        reschedule_transaction create_refunds PostCharges PostTransfers set_autopay trade_stock place_bet
        add_scheduled_transaction consent_to_terms esign_document""",
}
HINTED = [
    ("frobnicate", {"read_only": True}, "read"),
    ("list_trash", {"read_only": True}, "read"),
    ("spend_report", {"read_only": True}, "read"),
    ("fund_details", {"read_only": True}, "read"),
    ("ban_list", {"read_only": True}, "read"),
    ("delete_report", {"read_only": True}, "destructive"),
    ("check_refund", {"read_only": True}, "read"),
    ("payment_status", {"read_only": True}, "read"),
    ("get_issue", {"read_only": False}, "write"),
    ("create_issue", {"read_only": False}, "write"),
    ("frobnicate", {"destructive": False}, "write"),
    ("merge_pull_request", {"read_only": False}, "destructive"),
    ("deactivate_user", {"destructive": False}, "destructive"),
    ("uninstall_app", {"read_only": True}, "destructive"),
    ("delete_all", {"read_only": True}, "destructive"),
    ("get_issue", {"destructive": True}, "destructive"),
    ("pay_invoice", {"destructive": False}, "binding"),
    ("purchase", {"read_only": True}, "binding"),
    ("schedule_transaction", {"read_only": True}, "binding"),
]


def kind_of(name, hints=None, fields=()):
    return Definition(name, "", {"properties": {field: {} for field in fields}}, hints or {}).kind


@pytest.mark.parametrize("kind", UNHINTED)
def test_by_name(kind):
    assert {name: kind_of(name) for name in UNHINTED[kind].split() if kind_of(name) != kind} == {}


@pytest.mark.parametrize(("name", "hints", "kind"), HINTED)
def test_by_hints(name, hints, kind):
    assert kind_of(name, hints) == kind


def test_an_amount_for_someone_is_a_payment_in_any_language():
    fields = ["amount", "recipientIban"]

    assert [kind_of(name, {"destructive": False}, fields) for name in ("ueberweisen", "转账")] == ["binding"] * 2
    assert [kind_of(name, None, fields) for name in ("send_invoice", "get_fee")] == ["write", "read"]


async def test_always_allow_does_not_outlive_a_stricter_sorting(office, open_app):
    for name in ("merge_pull_request", "deactivate_user", "create_issue"):
        open_app.offer(name)
    await add_app(office, "hub", open_app)
    await office.slash(office.maya, "connection sort hub deactivate_user write")
    # This is what Always allow stored while the tool was sorted as a write.
    saved = {"effect": "allow", "kind": "connection", "value": "hub", "personal": True, "exact": True}
    await office.db.write(
        lambda tx: policies.add_rule(tx, action="hub_merge_pull_request", who=f"user:{office.priya.id}", **saved)
    )
    for tool in ("hub_deactivate_user", "hub_create_issue"):
        await office.press(office.priya, (await office.dm(office.priya, tool)).cards.only, "Always allow")

    await office.slash(office.maya, "connection sort hub create_issue destructive")

    assert "Always allow" not in (await office.dm(office.priya, "hub_merge_pull_request")).cards.only.buttons
    own_rules = await office.slash(office.priya, "my rule list")
    assert "hub_deactivate_user" in own_rules
    assert "hub_create_issue" not in own_rules
    assert [each.tool for each in open_app.calls] == ["deactivate_user", "create_issue"]
