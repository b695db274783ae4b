"""The English that tells a request from talk. Phrases are matched against plain words, joined by spaces."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _any_of(words: frozenset[str]) -> str:
    return f"(?:{'|'.join(sorted(words))})"


GREETINGS = _words("hey hi hello yo")
ATTENTION = GREETINGS | _words("ok okay")
"""These may open a call in the middle of a sentence."""
NOISES = _words("ah eh er erm hm hmm mm mhm mm-hm oh uh uh-huh um") | {""}
FILLERS = ATTENTION | NOISES | _words("actually alright also and anyway but now please right so then well yeah yes")
HESITATIONS = FILLERS | _words("no nope sorry wait")

REPORTING = _words("ask asked asking asks like said say saying says tell telling tells told type typed")
"""What follows these is reported, not said to Behalf: "you just say hey Behalf"."""
POSSESSIVES = _words("her his its my our that their this whose your")
DANGLING = REPORTING | _words(
    "a about an at by called can could for from gonna have if it'll let may might must my named of on our should "
    "that'll the their think to use using when whether will with would your"
)
"""No sentence ends in these, so a name that follows belongs to the same sentence, however long the pause."""
LAST_OF_A_REQUEST = _words(
    "it me please that this today tomorrow us monday tuesday wednesday thursday friday saturday sunday"
)
"""A name cannot be the object of these, so it needs no comma: "can you add a task for that behalf"."""
DESCRIPTIONS = _words("agent app assistant bot one tool")
"""A name after these only explains them: "can you ask our bot, Behalf?"."""

_VERBS = _any_of(
    _words(
        "add append approve archive ask assign book bump cancel capture change check close comment complete copy "
        "create delete draft drop edit email explain file find finish fix forget forward get give grant help invite "
        "jot list log look mail make mark message move note notify open ping post pull put read reassign recap "
        "record remember remind remove rename reopen reply reschedule rewrite run save schedule search send set "
        "share show start stop summarise summarize take tell track translate undo update write"
    )
)
_AUXILIARY = "(?:am|are|can|could|did|do|does|had|has|have|is|may|might|must|shall|should|was|were|will|would)"
_POLITE = r"(?:(?:can|could|will|would) you|please)"
_ASKING = r"(?:what|when|where|who(?! is (?:an?|our) )|why|how)"
_END = r"(?: |$)"

COMMAND = re.compile(r"[a-z][a-z0-9]*_\w+(?:\.?$| )|\S+ \w+=")
"""A typed command, such as `tasks_create title=x`. Matched against the words as written."""
POLITE = re.compile(_POLITE + _END)
REQUEST = re.compile(
    rf"(?:{_POLITE}|{_VERBS}(?! (?:is|was|of|up to){_END})|{_ASKING}(?:'s| {_AUXILIARY})|how (?:many|much)"
    rf"|(?:what|which) \S+ (?:are|do|did|is)|(?:are|did|do|have) you|(?:can|could) (?:i|we)|(?:is|are) there"
    rf"|(?:i|we) (?:need|want) you|i'd like you){_END}"
)
"""Words that can hardly open anything but a request."""
TALK_TOO = re.compile(rf"(?:put|read|set|\S+ \w+s (?:are|were)|\S+ (?:broke|failed|has|looks|seems|works)){_END}")
"""Without a comma or a greeting, these may as well be talk: "Behalf set that up", "Behalf search works"."""
QUESTION = re.compile(rf"{_AUXILIARY} (?:i|it|my|our|that|the|there|these|they|this|we|you|anyone|anything){_END}")
STATEMENT = re.compile(
    rf"(?:(?!don't){_AUXILIARY}(?:n't|not|'t)?|won't|or|as|a|an|our|the|(?:that|which|who) is|for example"
    rf"|by the way|for instance|however|though|itself|too|\w{{2,}}[^e ]ed|\w+[^s' ]s|\S+ (?:and|or)){_END}"
)
"""Words that, after the name, go on to talk about it: "is great", "added that", "our bot", "Jira and Notion"."""
ITS_VERB = re.compile(
    rf"(?:(?!don't){_AUXILIARY}(?:n't|not|'t)?|won't|\w{{2,}}[^e ]ed|(?!thanks)\w{{2,}}[^s' ]s)"
    rf"(?! (?:i|we|you){_END}){_END}"
)
"""A verb whose subject would be the name."""
PLEASANTRY = re.compile(r"(?:thanks|thank you|welcome|good morning|(?:good|great|nice) (?:job|work))$")

_IT = r"(?:that|this|it)(?: (?:last )?(?:one|request))?"
_RETRACTION = (
    rf"(?:never ?mind(?: {_IT})?|(?:scratch|strike|cancel|forget(?: about)?|ignore|disregard|skip|undo) {_IT}"
    rf"|(?:don't|dont|do not)(?: bother| do {_IT})?|i take {_IT} back|i changed my mind|no need|cancel|actually no)"
)
_AROUND = rf"(?:{_any_of(HESITATIONS - {''})}|just|thanks|thank you|hold on|hang on|on second thoughts?|you know what)"
RETRACTION = re.compile(rf"(?:{_AROUND} )*{_RETRACTION}(?: (?:{_AROUND}|{_RETRACTION}))*")
RETRACTION_WORDS = 12
CHANGE_OF_MIND = re.compile(rf"(?:actually|no wait|wait no|never ?mind|scratch that){_END}")
"""These open a retraction even where the transcript has no punctuation before them."""
