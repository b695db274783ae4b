"""A set of people who may read a text, or who will see an answer."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Audience:
    everyone: bool = False
    """Every full member, present and future."""
    members: frozenset[str] = frozenset()
    others: frozenset[str] = frozenset()
    """Guests and outsiders, whom `everyone` never includes."""
    world: bool = False

    def __or__(self, other: "Audience") -> "Audience":
        return Audience(
            everyone=self.everyone or other.everyone,
            members=self.members | other.members,
            others=self.others | other.others,
            world=self.world or other.world,
        )

    def covers(self, readers: "Audience") -> bool:
        """Whether each of `readers` is in this audience."""
        if self.world:
            return True
        if readers.world or not readers.others <= self.others:
            return False
        return self.everyone or (not readers.everyone and readers.members <= self.members)

    def meets(self, other: "Audience") -> bool:
        """Whether someone is in both."""
        if NOBODY in (self, other):
            return False
        by_everyone = (self.everyone and (other.everyone or other.members)) or (other.everyone and self.members)
        return bool(
            self.world or other.world or by_everyone or self.members & other.members or self.others & other.others
        )


NOBODY = Audience()
WORLD = Audience(world=True)
