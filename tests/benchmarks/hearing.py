"""How well code picks the turns that the model is to judge. Run it with `python -m tests.benchmarks.hearing`.

`spoken_lines.tsv` was written before the code, and is model-labelled. So is the ordinary meeting.
"""

import random
import time
from pathlib import Path

from bot.huddles.addressing import find_requests
from bot.huddles.lines import Line

NAMES = ["Behalf"]
OPENINGS = ["", "", "So, ", "Yeah, ", "um ", "Okay. ", "I mean, ", "Right, and ", "Sorry, go on. ", "honestly "]
POINTS = [
    "the venue wants an answer by Friday",
    "we're a bit behind on the pricing page",
    "can you add that to the agenda",
    "half of the customers never open the email",
    "I'll check with legal before we sign",
    "who has the latest numbers",
    "the second half of the year looks better",
    "let's make a task for the migration",
    "I'm speaking on behalf of support here",
    "Priya signed it on our behalf",
    "it should be half the cost by then",
    "the old client doesn't behave like that",
    "that behaviour changed in the last release",
    "we have to be helpful without promising dates",
    "could everyone see my screen",
    "never mind, I found it",
    "be careful with the budget",
    "I'd rather ship on Tuesday",
    "das besprechen wir nächste Woche",
    "lo vemos mañana con el equipo",
    "来週もう一度確認しましょう",
    "他还没有回复，不会发了",
]
ABOUT_IT = ["Behalf made that task last week.", "Is Behalf in this call?", "It'll be half an hour, tops."]


def spoken_lines():
    """Each is whether it is a request, and its words."""
    rows = Path(__file__).with_name("spoken_lines.tsv").read_text(encoding="utf-8").splitlines()
    return [(row.startswith("request"), row.split("\t")[2]) for row in rows]


def is_picked(text):
    return bool(find_requests([Line("1", "maya", text, 0)], NAMES))


def ordinary_meeting(turns=600):
    """Everyday remarks in a seeded order, three of which are about Behalf or sound so."""
    dice = random.Random(16)
    said = [f"{dice.choice(OPENINGS)}{dice.choice(POINTS)}{dice.choice(['.', '?', ''])}" for _ in range(turns - 3)]
    for text in ABOUT_IT:
        said.insert(dice.randrange(len(said)), text)
    return [Line(str(n), ("maya", "priya", "ravi")[n % 3], text, n * 15) for n, text in enumerate(said)]


def main():
    for label, wanted in (("Requests", True), ("Look-alikes", False)):
        lines = [text for is_request, text in spoken_lines() if is_request is wanted]
        print(f"{label}: {sum(map(is_picked, lines))} of {len(lines)} go to the model")
        print(*(f"  {text}" for text in lines if is_picked(text) is not wanted), sep="\n")
    for turns in (600, 6000):
        meeting, began = ordinary_meeting(turns), time.perf_counter()
        picked = len(find_requests(meeting, NAMES))
        print(f"A meeting of {turns} turns: {picked} go to the model, found in {time.perf_counter() - began:.2f} s")


if __name__ == "__main__":
    main()
