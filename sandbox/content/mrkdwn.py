"""Reads mrkdwn, the format of a message's `text` and of text objects."""

import re
from dataclasses import dataclass
from itertools import groupby

from sandbox.content.references import BRACKETED, read_bare, read_bracketed, unescape
from sandbox.content.tree import Names, Node, words

FENCE = re.compile(r"\n?```\n?(.+?)\n?```\n?", re.DOTALL)
QUOTE = re.compile(r"^(?:>|&gt;) ?")
STYLES = {"*": "bold", "_": "italic", "~": "strike"}
SPAN = re.compile(
    rf"{BRACKETED.pattern}"
    r"|`(?P<code>[^`\n]+)`"
    # A marker inside `<…>` or code must not close the style around it.
    r"|(?<![\w/=])(?P<marker>[*_~])(?!\s)(?P<styled>(?>`[^`\n]+`|<[^<>\n]+>|.)+?)(?<!\s)(?P=marker)(?![^\W_])"
)


@dataclass(frozen=True)
class Mrkdwn:
    """`verbatim` leaves bare addresses and names alone; `link_names` makes mentions of bare names."""

    names: Names
    verbatim: bool = False
    link_names: bool = False

    def read(self, text: str) -> Node:
        nodes: list[Node] = []
        for index, part in enumerate(FENCE.split(text)):
            if index % 2:
                nodes.append(Node("preformatted", self._code(part)))
            elif part:
                nodes += self._paragraphs(part)
        return Node("blocks", nodes)

    def _paragraphs(self, text: str) -> list[Node]:
        nodes = []
        for quoted, lines in groupby(text.split("\n"), key=lambda line: bool(QUOTE.match(line))):
            paragraph = Node("paragraph", self._spans("\n".join(QUOTE.sub("", line) for line in lines)))
            nodes.append(Node("quote", [paragraph]) if quoted else paragraph)
        return nodes

    def _spans(self, text: str) -> list[Node]:
        nodes, position = [], 0
        for match in SPAN.finditer(text):
            nodes += self._bare(text[position : match.start()])
            position = match.end()
            if match["target"]:
                nodes.append(read_bracketed(match, self.names))
            elif match["code"]:
                nodes.append(Node("code", self._code(match["code"])))
            else:
                nodes.append(Node(STYLES[match["marker"]], self._spans(match["styled"])))
        return nodes + self._bare(text[position:])

    def _code(self, text: str) -> list[Node]:
        """Backticks turn off styles, but links and mentions stay live."""
        nodes, position = [], 0
        for match in BRACKETED.finditer(text):
            nodes += [*self._bare(text[position : match.start()]), read_bracketed(match, self.names)]
            position = match.end()
        return nodes + self._bare(text[position:])

    def _bare(self, text: str) -> list[Node]:
        if self.verbatim:
            return [words(unescape(text))]
        return read_bare(unescape(text), self.names, link_names=self.link_names)
