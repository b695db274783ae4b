"""Writes the policy as a file whose `apply` changes nothing."""

from decimal import Decimal
from enum import StrEnum

import yaml

from bot.admin.actor import Actor
from bot.admin.policy_file import agents, prices, rules
from bot.admin.policy_file.names import Names
from bot.admin.rules import visible

WIDTH = 110


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        """Lists are indented under their key, as people write them."""
        super().increase_indent(flow, indentless=False)


def _text(dumper: _Dumper, text: str) -> yaml.Node:
    # Only double quotes keep every character, such as a line separator.
    style = '"' if not text.replace("\n", "").isprintable() else "|" if "\n" in text else None
    return dumper.represent_scalar("tag:yaml.org,2002:str", str(text), style)


def _amount(dumper: _Dumper, amount: float) -> yaml.Node:
    """With no exponent, which an amount of dollars does not take."""
    return dumper.represent_scalar("tag:yaml.org,2002:float", f"{Decimal(repr(amount)):f}")


def _on_one_line(dumper: _Dumper, items: tuple[str, ...]) -> yaml.Node:
    return dumper.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=True)


_Dumper.add_representer(str, _text)
_Dumper.add_multi_representer(StrEnum, _text)
_Dumper.add_representer(float, _amount)
_Dumper.add_representer(tuple, _on_one_line)


async def export(actor: Actor) -> str:
    actor.require_admin()
    policy, names = actor.policy, Names(actor)
    await names.prefetch()
    return as_yaml(
        {
            "agents": {name: await agents.written(names, policy, agent) for name, agent in policy.agents.items()},
            "prices": prices.written(policy),
            "rules": [await rules.written(names, rule) for rule in visible(actor, personal=False)],
        }
    )


def as_yaml(value: object) -> str:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=WIDTH)
