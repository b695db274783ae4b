"""The scan finds words in any script, and reads times as people write them."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest

from bot.errors import Problem
from bot.slack.identity import service_person
from bot.tools.slack.entries import span_of
from bot.tools.slack.keywords import Keywords

IN_TOKYO = replace(service_person("someone"), time_zone="Asia/Tokyo")


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("BUDGET q3?", "The Q3 budget is set"),
        ("resume cafe", "Le résumé du CAFÉ"),
        ("strasse", "Hauptstraße 5"),
        ("lodz", "Biuro w Łodzi"),
        ("istanbul", "İSTANBUL ofisi"),
        ("бюджет", "Бюджета нет"),
        ("예산", "예산은 내일"),
        ("予算、会議", "明日の会議で予算を決める"),
        ("ﾃﾞｰﾀ", "データの移行"),
        ("งบประมาณ", "ประชุมงบประมาณพรุ่งนี้"),
        ("बजट", "कल बजट पर बात"),
        ("ميزانية", "المِيزَانِيَّة"),
        ("“launch date”", "the launch\ndate"),
        ("venue OR hall", "Book the hall"),
        ("c++ (v1.2)", "We use C++ v1.2"),
        ("ai", "新しいAIの話"),
        ("*", "anything"),
    ],
)
def test_words_are_found(query, text):
    assert Keywords(query).score(text) == 1


@pytest.mark.parametrize(
    ("query", "text"),
    [("ai", "she said"), ('"launch date"', "date of launch"), ("カス", "ガス"), ("가", "각"), ("a.c", "abc")],
)
def test_other_words_are_not(query, text):
    assert Keywords(query).score(text) == 0


def test_other_forms_of_the_words_rank_above_fewer_words():
    score = Keywords("decided pricing").score

    assert 1 > score("We decide on the price today") > score("Pricing") > score("Lunch")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("2026-03-02", "2026-03-01T15:00"),
        ("2026-03-02 09:30", "2026-03-02T00:30"),
        ("2026-03-02T09:30:00Z", "2026-03-02T09:30"),
        ("1772443800.000000", "2026-03-02T09:30"),
        ("https://a.slack.com/archives/C1/p1772443800000000", "2026-03-02T09:30"),
    ],
)
def test_a_time_is_on_the_askers_clock_and_means_the_same_when_planned_again(typed, meant):
    span, planned = span_of(IN_TOKYO, typed)

    assert span.since == datetime.fromisoformat(meant).replace(tzinfo=UTC).timestamp()
    assert span_of(IN_TOKYO, **planned) == (span, planned)


@pytest.mark.parametrize(("since", "before"), [("today", "today"), ("01/02", ""), ("", "soon")])
def test_an_empty_or_unclear_span_is_refused(since, before):
    with pytest.raises(Problem, match=r"must be earlier|can't be sure"):
        span_of(IN_TOKYO, since, before)
