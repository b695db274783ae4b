"""When there are hundreds of tools, the model gets the few that fit the request, and a tool to find the others."""

import math
from collections import Counter

from bot.connections.apps.definitions import words_in
from bot.tools.catalog import FIND
from bot.tools.tool import Tool
from bot.wording import clip, counted, one_line
from storage.documents import words
from storage.runs import Call

SCHEMA: dict[str, object] = {
    "type": "object",
    "properties": {"query": {"type": "string", "description": "A few words, such as: github create issue"}},
    "required": ["query"],
}

ALL_UP_TO = 30
MATCHES = 8
SEARCHES_KEPT = 3
NAME_WEIGHT = 3


def at_hand(offered: list[Tool], request: str, calls: list[Call]) -> list[Tool]:
    of_apps = [tool for tool in offered if tool.in_app]
    if len(of_apps) <= ALL_UP_TO:
        return offered
    queries = [request, *[_query(call) for call in calls if call.tool == FIND][-SEARCHES_KEPT:]]
    wanted = {call.tool for call in calls} | {tool.name for query in queries for tool in _best(query, of_apps)}
    return [tool for tool in offered if not tool.in_app or tool.name in wanted]


def description(offered: list[Tool]) -> str:
    counts = Counter(tool.facts.connection for tool in offered if tool.in_app)
    apps = ", ".join(f"{name} ({counted(count, 'tool')})" for name, count in counts.items())
    return f"You have been handed only some of the tools of {apps}. Search for others here, and then call them."


def found(call: Call, offered: list[Tool]) -> str:
    best = _best(_query(call), [tool for tool in offered if tool.in_app])
    lines = [f"• {tool.name}: {clip(one_line(tool.description), 200)}" for tool in best]
    return "\n".join(["You can now call:", *lines]) if lines else "No tool matches. Try other words, or the app's name."


def _query(call: Call) -> str:
    return str(call.input.get("query", ""))


def _best(query: str, tools: list[Tool]) -> list[Tool]:
    """Rare words count for more than common ones, and words in a tool's name for more than in its description."""
    query = query[:2000]
    wanted = _stems([*words(query), *words_in(query)])
    texts = [(wanted & _stems(words_in(tool.name)), tool.description[:500].lower()) for tool in tools]
    hits = [(named, {stem for stem in wanted if len(stem) > 2 and stem in text}) for named, text in texts]
    spread = Counter(stem for named, described in hits for stem in named | described)
    weights = {stem: math.log(1 + len(tools) / count) for stem, count in spread.items()}
    scores = {
        tool.name: math.inf
        if tool.name in query
        else sum(weights[stem] * (NAME_WEIGHT if stem in named else 1) for stem in named | described)
        for tool, (named, described) in zip(tools, hits, strict=True)
    }
    return sorted((tool for tool in tools if scores[tool.name]), key=lambda tool: -scores[tool.name])[:MATCHES]


def _stems(said: list[str]) -> set[str]:
    return {word.removesuffix("s")[:6] for word in said}
