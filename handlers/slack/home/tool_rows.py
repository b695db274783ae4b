"""How a tool is shown, among its grants and in its connection."""

from bot.tools.tool import Tool
from bot.wording import clip, one_line
from handlers.slack.home.section import joined
from policy.facts import Kind

DESCRIPTIONS_CHARACTERS = 6000


def tool_title(tool: Tool) -> str:
    return f"{tool.name} 🔒" if tool.facts.always_asks else tool.name


def tool_detail(tool: Tool, *, among: int) -> str:
    """The fewer tools are shown, the more of each description is."""
    return joined(
        "⚠ Held until its change is accepted" if tool.held else "",
        "Never runs, since it pays or accepts terms" if tool.facts.kind is Kind.BINDING else "",
        clip(one_line(tool.description), DESCRIPTIONS_CHARACTERS // among),
    )


def tool_words(tool: Tool) -> str:
    return f"{tool.name} {tool.facts.kind} {'held' * tool.held} {tool.description}"
