"""Everything that a decision depends on. `bot` gathers it, and the record keeps it."""

from dataclasses import dataclass
from enum import StrEnum

from policy.principals import Principal, Who
from policy.resources import Resource


class Surface(StrEnum):
    DM = "dm"
    MENTION = "mention"
    VOICE = "voice"
    INLINE = "inline"
    MCP = "mcp"
    AUTOMATION = "automation"
    API = "api"

    @property
    def can_ask(self) -> bool:
        return self in (Surface.DM, Surface.AUTOMATION, Surface.API)

    @property
    def answers_in_slack(self) -> bool:
        return self not in (Surface.MCP, Surface.AUTOMATION, Surface.API)


class Kind(StrEnum):
    READ = "read"
    WRITE = "write"
    DESTRUCTIVE = "destructive"
    BINDING = "binding"


class Mode(StrEnum):
    STANDARD = "standard"
    ASK = "ask"
    AUTO = "auto"


class Setting(StrEnum):
    ALLOW = "allow"
    ASK = "ask"
    BLOCK = "block"
    UNSET = "unset"


class Effect(StrEnum):
    NEVER = "never"
    ASK = "ask"
    ALLOW = "allow"


class Mark(StrEnum):
    NONE = "none"
    COLLEAGUE = "colleague"
    OUTSIDE = "outside"


WORKSPACE = "workspace"


@dataclass(frozen=True, slots=True)
class ToolFacts:
    name: str
    connection: str
    kind: Kind
    sends_email: bool = False
    writes_documents: bool = False
    uses_credentials: bool = False
    reaches_others: bool = False
    """Its effect is seen by other people or the open world, so no reviewer model may pass it."""
    runs_code: bool = False
    also_reads: bool = False
    """It is a change that could copy out what it touches, as a move or a SQL statement can."""
    automates: bool = False
    """It writes or starts an automation, whose steps run on a surface of their own."""
    keeps_notes: bool = False

    @property
    def is_change(self) -> bool:
        return self.kind is not Kind.READ

    @property
    def always_asks(self) -> bool:
        return self.kind is Kind.DESTRUCTIVE or self.sends_email

    @property
    def restricted_like(self) -> str:
        """The tool whose restrictions bind this one too. Whoever restricts `docs_write` means any way to write."""
        return "docs_write" if self.writes_documents else self.name


@dataclass(frozen=True, slots=True)
class Grant:
    """One tool of one agent, given to some people."""

    tool: str
    who: Who
    setting: Setting = Setting.UNSET


@dataclass(frozen=True, slots=True)
class Approvers:
    """Who may decide a card besides the asker or, if a second person is required, instead of them."""

    who: tuple[Who, ...]
    second_person: bool = False
    channel: str | None = None


@dataclass(frozen=True, slots=True)
class Rule:
    id: int
    effect: Effect
    action: str
    """`read`, `write`, `any` or a tool's name."""
    pattern: Resource
    who: Who
    personal: bool = False
    exact: bool = False
    """Always allow saved it, so it has no wildcard and covers nothing inside its resource."""
    approvers: Approvers | None = None

    def __str__(self) -> str:
        return f"{self.effect} {self.action} {'exactly ' * self.exact}{self.pattern}"

    def applies(self, principal: Principal, tool: ToolFacts) -> bool:
        is_bound = principal.is_in if self.effect is Effect.ALLOW else principal.might_be_in
        return is_bound(self.who) and self.concerns(tool)

    def concerns(self, tool: ToolFacts) -> bool:
        if self.action == "read" and tool.also_reads and self.effect is not Effect.ALLOW:
            return True
        if self.action == tool.restricted_like and self.effect is not Effect.ALLOW:
            return True
        return self.action in ("any", tool.name, "write" if tool.is_change else "read")

    def covers(self, target: Resource) -> bool:
        """A `never` or `ask` rule also covers a call on a whole folder in which its resource may lie."""
        if self.exact:
            return self.pattern == target
        if self.effect is not Effect.ALLOW and self.pattern.could_match_within(target):
            return True
        return self.pattern.covers(target)


@dataclass(frozen=True, slots=True)
class SourceFacts:
    """Where some of the model's context came from."""

    label: str
    mark: Mark
    readable_at_destination: bool = True
    """Whether the source's audience covers everyone whom this call would reach."""
    goes_back: bool = False
    """It came from the app that this call changes, where Behalf cannot see who reads what."""
    is_earlier: bool = False
    """It came only with earlier requests. This is worked out only for a change that is spelled out."""


@dataclass(frozen=True, slots=True)
class Approval:
    """Someone entitled to decide said yes to exactly this call."""

    widens_audience: bool = False
    """The asker approved, on a card that warned of the wider audience."""
    for_task: bool = False
    """It was Allow for this task, pressed for an earlier call of this tool on the same resources."""
    as_written: bool = False
    """It was Turn on, pressed for an automation that has a step with these targets and flows."""


AS_WRITTEN = Approval(widens_audience=True, as_written=True)


@dataclass(frozen=True, slots=True)
class Facts:
    principal: Principal
    surface: Surface
    tool: ToolFacts
    grants: tuple[Grant, ...]
    rules: tuple[Rule, ...] = ()
    targets: tuple[Resource, ...] = ()
    named_targets: tuple[Resource, ...] | None = None
    """For a search, the targets that its input names. The other targets are what it found."""
    channel_names: tuple[tuple[str, str], ...] = ()
    """The id and the name of each channel or colleague among its targets."""
    lacks_access: str | None = None
    """Why the person cannot reach a target, in words for them."""
    sources: tuple[SourceFacts, ...] = ()
    fetches_untyped_address: bool = False
    follows_link: bool = False
    """That address stands whole in a page that was read, on a site that the asker named."""
    spelled_out: bool = False
    """Everything in this change's input stands in the request's own words, or is resolved from them."""
    is_query: bool = False
    """The call is a read in an app or a database, so its input goes there."""
    target_filled_in: bool = False
    """What this step acts on was filled in from the automation's trigger or from a result."""
    mode: Mode = Mode.STANDARD
    connection_on: bool = True
    held: bool = False
    """Its server has changed the tool, and no admin has accepted that yet."""
    paused: bool = False
    unattended: bool = False
    allowlist: frozenset[str] | None = None
    approvers: Approvers | None = None
    """The agent's approvers. A rule can have its own."""
    reviewer_agrees: bool = False
    approval: Approval | None = None
    destroys: str = ""
    """Why this one call is destructive although its tool is not."""
    agent: str = ""
    """The agent's name. Older records lack it."""

    @property
    def is_destructive(self) -> bool:
        return self.tool.kind is Kind.DESTRUCTIVE or bool(self.destroys)

    @property
    def always_asks(self) -> bool:
        return self.tool.always_asks or self.is_destructive

    @property
    def holds_outside_content(self) -> bool:
        return any(each.mark is Mark.OUTSIDE for each in self.sources)

    @property
    def is_in_own_words(self) -> bool:
        return self.tool.is_change and self.spelled_out and self.reviewer_agrees

    @property
    def link_counts_as_typed(self) -> bool:
        """The choice among a page's links could spell out a secret, so the context must hold none."""
        return self.follows_link and all(each.readable_at_destination for each in self.sources)

    @property
    def may_last_the_task(self) -> bool:
        """Once outside content has been read, anyone could have chosen the input of the next change."""
        return not self.always_asks and not (self.tool.is_change and self.holds_outside_content)

    @property
    def connection(self) -> Resource:
        return Resource("connection", self.tool.connection)

    @property
    def resources(self) -> tuple[Resource, ...]:
        return *self.targets, self.connection

    @property
    def needs_second_person(self) -> bool:
        return self.approvers is not None and self.approvers.second_person

    @property
    def own_rules_count(self) -> bool:
        return own_rules_count(self.mode, self.approvers)

    @property
    def reaches_others(self) -> bool:
        return self.tool.reaches_others or any(each.kind in ("channel", "email", "site") for each in self.targets)

    @property
    def can_ask(self) -> bool:
        return self.surface.can_ask and not self.unattended


def own_rules_count(mode: Mode, approvers: Approvers | None) -> bool:
    """A person's own `allow` cannot loosen what an admin has required of the agent."""
    return mode is not Mode.ASK and not (approvers and approvers.second_person)
