"""Schemas as real servers write them."""

import pytest

from bot.connections.arguments import checked, flattened
from bot.errors import Problem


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


def test_checking_again_changes_nothing_even_if_a_default_breaks_its_schema():
    schema = having(note={"type": "string", "minLength": 1, "default": ""})

    assert checked(schema, checked(schema, {})) == {"note": ""}


@pytest.mark.parametrize("target", ["#/nowhere", "#/properties/x", "#/junk"])
def test_a_reference_that_cannot_be_followed_is_named(target):
    with pytest.raises(Problem, match="can't follow"):
        checked(having(x={"$ref": target}) | {"junk": {"type": "junk"}}, {"x": 1})


@pytest.mark.parametrize("choice", ["allOf", "anyOf", "oneOf"])
def test_fields_may_lie_in_a_choice_at_the_top(choice):
    schema = having(a=True) | {choice: [having(b={}), {"$ref": "#/$defs/C"}], "$defs": {"C": having(c={})}}

    assert checked(schema, {"b": 1, "c": 2}) == {"b": 1, "c": 2}
    assert flattened(schema) == having(a=True, b={}, c={}) | {"$defs": schema["$defs"]}
