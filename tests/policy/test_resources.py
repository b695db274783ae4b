"""No other spelling of a thing gets past a rule on it."""

from itertools import product

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from policy.resources import fold
from tests.policy.cast import named, rule


@pytest.mark.parametrize(
    ("typed", "normal"),
    [
        ("project: Launch ", "project:launch"),
        ("project:ｌａｕ\u200bnch", "project:launch"),
        ("project:q3\u2011launch", "project:q3-launch"),
        ("doc:Launch / The\u00a0 Plan", "doc:launch/the plan"),
        ("doc:launch/Maya’s “A/B” plan – Straße", 'doc:launch/maya\'s "a/b" plan - strasse'),
        ("channel:c012ab", "channel:C012AB"),
        ("email:Bo@Rival.Example.", "email:bo@rival.example"),
        ("email:Bo Berg <bo@rival.example>", "email:bo@rival.example"),
        ("email:mailto:bo@rival.example", "email:bo@rival.example"),
        ("email:bo@bücher.example", "email:bo@xn--bcher-kva.example"),
        ("email:@rival.example", "email:*@rival.example"),
        ("email:rival.example", "email:*@rival.example"),
        ("email:*", "email:*@*"),
        ("site:HTTPS://bo:pw@Rival.Example.:8443/a?b#c", "site:rival.example"),
        ("site:rival。example", "site:rival.example"),
        ("site:*.Bücher.example", "site:*.xn--bcher-kva.example"),
        ("site:http://[2001:DB8::1]/", "site:2001:db8::1"),
        ("file://srv/./public/../Secret/", "file:/srv/Secret"),
        ("file:/../../srv", "file:/srv"),
        ("file:/cafe\u0301", "file:/café"),
        ("table:Public.Users", "table:public.users"),
        ("connection:CRM", "connection:crm"),
        ("automation:File-Bugs", "automation:file-bugs"),
    ],
)
def test_one_spelling(typed, normal):
    assert str(named(typed)) == normal


@pytest.mark.parametrize(
    "typed",
    [
        "project: ",
        "project:\u200b",
        "file:",
        "site:https://",
        "site:a.example, b.example",
        "site:a..example",
        "email:bo@",
        "email:a@a.example, b@b.example",
        "email:bo@rival.example,",
    ],
)
def test_what_does_not_name_one_thing_is_rejected(typed):
    with pytest.raises(ValueError, match="needs one name"):
        named(typed)


@given(st.text())
@example("ß\u0301")
def test_a_folded_name_is_its_own_spelling(text):
    assert fold(fold(text)) == fold(text)


@pytest.mark.parametrize(
    ("pattern", "target", "covered"),
    [
        ("project:launch", "project:launch-2", False),
        ("project:launch*", "project:launch-2", True),
        ("project:launch", "table:launch", False),
        ("project:hr", "doc:hr/pay/2026", True),
        ("project:hr", "doc:launch/hr", False),
        ("doc:hr/pay", "project:hr", False),
        ("doc:*/pay", "doc:hr/Pay", True),
        ("doc:hr/why?", "doc:hr/why!", False),
        ("doc:hr/[draft] *", "doc:hr/[Draft] pay", True),
        ("email:bo@rival.example", "email:bo+news@rival.example", True),
        ("email:bo+news@rival.example", "email:bo@rival.example", False),
        ("email:*@rival.example", "email:bo@notrival.example", False),
        ("email:*@rival.example", "email:bo@rival.example.org", False),
        ("email:*@rival.example", "email:bo@eu.rival.example", False),
        ("email:*@*.rival.example", "email:bo@eu.rival.example", True),
        ("site:rival.example", "site:https://rival.example@other.example/", False),
        ("site:rival.example", "site:www.rival.example", False),
        ("site:*.rival.example", "site:a.b.rival.example", True),
        ("file:/srv", "file:/srv/a/b.txt", True),
        ("file:/srv", "file:/srv2/b.txt", False),
        ("file:/srv/public", "file:/srv/public/../secret", False),
        ("file:/", "file:/srv/b.txt", True),
        ("file:*", "file:/srv/b.txt", True),
        ("file:/srv/*.txt", "file:/srv/a/b.txt", False),
        ("file:/srv/**/*.txt", "file:/srv/b.txt", True),
        ("file:**/.env", "file:/srv/a/.env", True),
        ("table:orders", "table:sales.public.orders", True),
        ("table:public.orders", "table:sales.public.orders", True),
        ("table:sales.orders", "table:sales.public.orders", True),
        ("table:hr.orders", "table:sales.public.orders", False),
        ("table:public", "table:sales.public.orders", False),
        ("table:sales.*", "table:sales.public.orders", True),
        ("table:b", "table:sales.public.a.b", False),
    ],
)
def test_what_a_rule_covers(pattern, target, covered):
    assert rule(f"never any {pattern}").covers(named(target)) is covered


@pytest.mark.parametrize(
    ("pattern", "tree", "restricts", "allows"),
    [
        ("/srv/hr/pay.csv", "/srv/**", True, False),
        ("/srv/*/pay.csv", "/srv/hr/**", True, False),
        ("/srv/hr", "/**", True, False),
        ("**/*.env", "/srv/**", True, False),
        ("**/*.env", "src/**", True, False),
        ("**/*.env", "./**", True, False),
        ("/srv/hr", "./**", False, False),
        ("/srv/hr", "/srv/public/**", False, False),
        ("/srv", "/srv/hr/**", True, True),
        ("/srv/**", "/srv/**", True, True),
    ],
)
def test_a_call_on_a_whole_folder_is_restricted_by_any_part_and_allowed_only_by_all(pattern, tree, restricts, allows):
    covered = [rule(f"{effect} any file:{pattern}").covers(named(f"file:{tree}")) for effect in ("ask", "allow")]

    assert covered == [restricts, allows]


@pytest.mark.parametrize(
    ("outer", "inner", "included"),
    [
        ("project:*", "doc:hr/*", True),
        ("project:h*", "project:hr*", True),
        ("project:hr", "project:hr*", False),
        ("doc:hr/*", "project:hr", False),
        ("email:*@rival.example", "email:bo@rival.example", True),
        ("email:*@rival.example", "email:*@*.rival.example", False),
        ("table:orders", "table:sales.public.orders", True),
        ("file:/srv", "file:/srv/**/*.txt", True),
        ("file:**/*.env", "file:/srv/a.env", True),
        ("file:/srv/*/a", "file:/srv/**/a", False),
        ("file:*", "file:**/a", True),
    ],
)
def test_one_pattern_includes_another(outer, inner, included):
    assert named(outer).includes(named(inner)) is included


def test_a_file_pattern_includes_another_only_if_it_covers_every_path_that_the_other_does():
    def paths(names, longest):
        parts = (each for length in range(1, longest + 1) for each in product(names, repeat=length))
        return [named(f"file:{root}{'/'.join(each)}") for each in parts for root in ("", "/")]

    files = paths(["a", "b"], 4)
    covered = {pattern: set(filter(pattern.covers, files)) for pattern in paths(["a", "*", "**"], 3)}

    pairs = [(outer, inner) for outer in covered for inner in covered if outer.includes(inner)]

    assert len(pairs) > 2 * len(covered)
    assert [(outer, inner) for outer, inner in pairs if not covered[inner] <= covered[outer]] == []
