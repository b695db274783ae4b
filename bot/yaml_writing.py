"""YAML as a person would write it, which `yaml_nodes` reads back exactly."""

import math
from decimal import Decimal
from enum import StrEnum

import yaml


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


class _IndentingDumper(_Dumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        """Lists are indented under their key, as people write them."""
        super().increase_indent(flow, indentless=False)


def _text(dumper: _Dumper, text: str) -> yaml.Node:
    style: str | None
    if not text.replace("\n", "").isprintable():
        # Only double quotes keep every character, such as a line separator.
        style = '"'
    elif "\n" in text:
        style = "|"
    else:
        # A reader may take bare curly quotes for straight ones that a phone has curled.
        style = "'" if text.startswith(("“", "„")) else None
    return dumper.represent_scalar("tag:yaml.org,2002:str", str(text), style)


def _amount(dumper: _Dumper, amount: float) -> yaml.Node:
    """With no exponent, which an amount of dollars does not take, and with a point, or it would get a tag."""
    if not math.isfinite(amount):
        return dumper.represent_float(amount)
    digits = f"{Decimal(repr(amount)):f}"
    return dumper.represent_scalar("tag:yaml.org,2002:float", digits if "." in digits else f"{digits}.0")


def _on_one_line(dumper: _Dumper, items: tuple[str, ...]) -> yaml.Node:
    return dumper.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=True)


_Dumper.add_representer(str, _text)
_Dumper.add_multi_representer(StrEnum, _text)
_Dumper.add_representer(float, _amount)
_Dumper.add_representer(tuple, _on_one_line)


def write_yaml(value: object, *, width: int, indent_lists: bool = True) -> str:
    """Text of several lines is a block, and a tuple is a list on one line."""
    dumper = _IndentingDumper if indent_lists else _Dumper
    written = yaml.dump(value, Dumper=dumper, sort_keys=False, allow_unicode=True, width=width)
    # These are all within double quotes. Pasting adds others, which a reader may take for plain spaces.
    return written.replace("\xa0", "\\_")
