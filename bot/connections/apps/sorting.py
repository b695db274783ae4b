"""Sorts an app's tool into a kind, by its hints, its name and its fields.

As in MCP's specification, a change with no hint is destructive. Only a name that plainly adds or edits is a write.
"""

from collections.abc import Mapping
from functools import reduce

from policy.facts import Kind


def vocabulary(text: str) -> frozenset[str]:
    return frozenset(text.split())


READING = vocabulary("browse describe fetch find get inspect list lookup read retrieve search show whoami")
# These are nouns as well, as in `toggle_status`, so they read only at the start of a name.
READING_FIRST = vocabulary("check count diff stat status tree view")
ADDING = vocabulary(
    "add append attach comment commit copy create draft duplicate follow fork forward insert invite label like link "
    "log new notify open pin post react record reply request schedule send share star start store submit tag "
    "track upload vote watch"
)
EDITING = vocabulary(
    "assign change close complete edit mark modify move patch rename reopen reorder reschedule resolve save set toggle "
    "transition unassign unpin unstar update upsert write"
)
# At the end of a name these are what is acted on, as in `dismiss_comment`.
ALSO_NOUNS = vocabulary(
    "change comment commit copy draft fork invite label like link log patch pin post record reply request schedule "
    "set share star tag track transition update upload vote watch"
)
# Beside a verb that reads, these mean that the tool does more than read, unless they are what it reads.
ACTING = vocabulary(
    "add and append apply approve assign cancel close copy create disable edit enable exec execute in insert manage "
    "mark modify move or out publish push put rebuild rename reorder replace restore save send set start stop submit "
    "subscribe then toggle unsubscribe update upsert write"
)
THINGS = vocabulary(
    "archive change commit deploy grant import invite merge patch post reply share sync transfer upload"
)

DELETING = vocabulary(
    "clear del delete destroy discard drop erase force kill overwrite prune purge remove reset revoke rm terminate "
    "trash truncate wipe"
)
ENDING = vocabulary(
    "ban cleanup deactivate decommission deprovision deregister drain evict expunge flush kick offboard redact shred "
    "shutdown suspend teardown undeploy uninstall unregister void"
)
# These undo an innocent verb beside them, as in `create_and_merge`.
FINAL = vocabulary(
    "apply approve archive cancel cancellation checkout close credit deactivation deleted deletion deploy deployment "
    "disable disabled exec execute funds gift inactive merge migrate migration money order publish push removal "
    "replace restart restore revert rollback rotate run sql stop termination transaction transactions transfer"
)
# To edit one of these is to overwrite it.
PRECIOUS = vocabulary(
    "access acl admin credential credentials dns file files firewall key keys owner ownership password permission "
    "permissions policy protection role roles secret secrets subscription token visibility"
)

PAYING = vocabulary("buy charge disburse donate fund pay purchase refund reimburse remit repay sell spend withdraw")
PAYMENTS = vocabulary(
    "autopay charges debit disbursement donation payment payments payout payouts purchases refunds remittance topup "
    "withdrawal"
)
COMMITTING = vocabulary("accept agree confirm make place send sign transfer wire")
COMMITMENTS = vocabulary("agreement contract eula funds licence license money nda order terms tos")
MAKING = COMMITTING | vocabulary(
    "approve authorize broadcast capture complete create execute initiate new process renew schedule start submit"
)
# A name also binds if it has a word from the left and another from the right.
DEALS = (
    (vocabulary("accept"), vocabulary("bid claim dispute offer quote")),
    (vocabulary("accept agree consent"), vocabulary("conditions policy terms")),
    (vocabulary("countersign esign sign"), vocabulary("contract document envelope")),
    (vocabulary("place trade"), vocabulary("bet crypto shares stock stocks")),
    (vocabulary("add change post reschedule set"), vocabulary("transaction transactions transfers")),
    (vocabulary("settle"), vocabulary("balance bill debt invoice")),
    (vocabulary("register renew subscribe upgrade"), vocabulary("domain membership tier")),
    (vocabulary("modify replace standing"), vocabulary("order")),
    (vocabulary("transfer"), vocabulary("accounts internal token")),
    (vocabulary("run"), vocabulary("payroll")),
    (vocabulary("top"), vocabulary("up")),
    (MAKING, vocabulary("ach bid booking deposit order orders payroll swap tip trade transfers wire")),
    (MAKING | vocabulary("bank edit modify update"), vocabulary("transaction transactions transfer")),
    (MAKING | vocabulary("change update upgrade"), vocabulary("subscription")),
    (
        vocabulary("add deposit move send swap transfer wire"),
        vocabulary("balance bitcoin btc cash coin coins crypto eth funds money sol tokens usdc"),
    ),
    (vocabulary("book order"), vocabulary("car flight flights food hotel rental ride ticket tickets train trip")),
    (vocabulary("basket cart complete"), vocabulary("checkout")),
)
# With one of these, an order, a transfer or a subscription is not of money.
NOT_MONEY = vocabulary(
    "call comment database db event file issue note notification ownership plan repo repository sort sql webhook work"
)
# Everyday things whose names hold a word of FINAL.
EVERYDAY = ("merge request", "close issue", "close task", "close ticket", "sort order", "work order", "test run")
# What ends in one of these, and is hinted to read, has a noun before it: `spend_report`.
REPORTS = vocabulary("details history list report status summary")
PAYEES = vocabulary("beneficiary creditor destination iban payee receiver recipient to")


def sort(words: list[str], takes: set[str], hints: Mapping[str, bool]) -> Kind:
    """By the words of its name and of its fields. No hint makes a read of a name that says it deletes or pays."""
    words = words[1:] if words[:1] == ["git"] else words
    said = set(words)
    verbs = READING | READING_FIRST.intersection(words[:1]) | ACTING | THINGS | DELETING | ENDING | PAYING | COMMITTING
    verb = next((word for word in words if word in verbs), "")
    only_reads = _only_reads(words, verb)
    binds = not only_reads and _binds(said, takes)
    belies_hint = verb in DELETING | PAYING or not (ENDING | MAKING if binds else ENDING).isdisjoint(words[:1])
    belies_hint = belies_hint and not (words[-1] in REPORTS and verb not in DELETING)
    if hints.get("read_only") and not hints.get("destructive") and not belies_hint:
        return Kind.READ
    if binds:
        return Kind.BINDING
    if hints.get("destructive") or said & DELETING or verb in ENDING:
        return Kind.DESTRUCTIVE
    if only_reads:
        return Kind.WRITE if "read_only" in hints else Kind.READ
    return Kind.WRITE if "destructive" in hints or _adds_or_edits(words) else Kind.DESTRUCTIVE


def _only_reads(words: list[str], verb: str) -> bool:
    reads = verb in READING or words == ["log"] or not READING_FIRST.isdisjoint(words[:1])
    acts = ACTING | DELETING | COMMITTING | THINGS
    return reads and (acts - THINGS if verb in ("get", "list", "search") else acts).isdisjoint(words)


def _binds(said: set[str], takes: set[str]) -> bool:
    if said & (PAYING | PAYMENTS) or said == {"transfer"} or (said & COMMITTING and said & COMMITMENTS):
        return True
    if said.isdisjoint(NOT_MONEY) and any((said - {act}) & things for acts, things in DEALS for act in said & acts):
        return True
    # Whatever its name, a change that takes an amount and someone to get it pays, unless it asks them to.
    return "amount" in takes and bool(takes & PAYEES) and said.isdisjoint(("convert", "invoice", "quote", "request"))


def _adds_or_edits(words: list[str]) -> bool:
    verbs = set(words[:-1] if len(words) > 1 and words[-1] in ALSO_NOUNS else words)
    others = reduce(lambda name, phrase: name.replace(phrase, ""), EVERYDAY, " ".join(words)).split()
    if not (FINAL | ENDING).isdisjoint(others):
        return False
    return PRECIOUS.isdisjoint(words) if verbs & EDITING else bool(verbs & ADDING)
