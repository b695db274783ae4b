"""Schemas as real servers write them."""

import pytest

from bot.connections.apps.arguments import checked, flattened, is_usable
from bot.errors import Problem
from bot.runs.typed_commands import parse_typed
from bot.tools.catalog import Catalog
from bot.tools.tool import Tool
from policy.facts import Kind, ToolFacts


def having(**properties):
    return {"type": "object", "properties": properties}


def only(name):
    return having(**{name: {"type": "string"}}) | {"additionalProperties": False}


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ({"oneOf": [only("page"), only("database")]}, {"page": "a"}),
        ({"oneOf": [{"pattern": "^a"}, {"pattern": "^b"}]}, "a"),
        ({"not": {"pattern": "^b"}}, "a"),
    ],
)
def test_what_is_left_to_the_server_refuses_no_good_input(field, value):
    assert checked(having(x=field), {"x": value}) == {"x": value}


def test_input_that_fits_no_choice_is_refused():
    with pytest.raises(Problem, match="not valid"):
        checked(having(x={"oneOf": [{"type": "string"}, {"type": "array"}]}), {"x": 1})


def test_a_default_is_not_filled_in_and_may_be_given_even_if_it_breaks_its_schema():
    schema = having(note={"type": "string", "minLength": 1, "default": ""})

    assert checked(schema, {}) == {}
    assert checked(schema, {"note": ""}) == {"note": ""}


@pytest.mark.parametrize("target", ["#/nowhere", "#/properties/x", "#/junk"])
def test_a_reference_that_cannot_be_followed_is_named(target):
    with pytest.raises(Problem, match="can't follow"):
        checked(having(x={"$ref": target}) | {"junk": {"type": "junk"}}, {"x": 1})


@pytest.mark.parametrize("choice", ["allOf", "anyOf", "oneOf"])
def test_fields_may_lie_in_a_choice_at_the_top(choice):
    schema = having(a=True) | {choice: [having(b={}), {"$ref": "#/$defs/C"}], "$defs": {"C": having(c={})}}

    assert checked(schema, {"b": 1, "c": 2}) == {"b": 1, "c": 2}
    assert flattened(schema) == having(a=True, b={}, c={}) | {"$defs": schema["$defs"]}


def test_typed_words_follow_a_reference_and_name_any_field():
    schema = having(**{"level": {"$ref": "#/$defs/Level"}, "page-size": {"type": "integer"}, "名": {}})
    tool = Tool(ToolFacts("app_x", "app", Kind.READ), "", schema | {"$defs": {"Level": {"type": "string"}}}, None, True)

    assert parse_typed("app_x level=1 page-size=2 名=c", Catalog([tool]))[1] == {
        "level": "1",
        "page-size": 2,
        "名": "c",
    }


def test_a_dialect_that_checks_too_little_is_not_used():
    assert not is_usable(having() | {"$schema": "http://json-schema.org/draft-03/schema#", "allOf": 5})


@pytest.mark.parametrize(("given", "told"), [({"y": 1}, "no field y"), ({"x": "a" * 200_001}, "too long")])
def test_unknown_and_huge_input_is_refused(given, told):
    with pytest.raises(Problem, match=told):
        checked(having(x={}), given)
