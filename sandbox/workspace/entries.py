"""What one person has typed and chosen in one view or message."""

from dataclasses import dataclass, field

from sandbox.content.elements import Element, Entry, elements_in
from sandbox.wire import Json


@dataclass
class Entries:
    _entered: dict[tuple[str, str], Entry] = field(default_factory=dict)

    def of(self, element: Element) -> Entry:
        entry = self._entered.get(element.key, element.initial)
        # The options may have changed since the choice was made.
        return [value for value in entry if value in element.options] if element.offers == "option" else entry

    def enter(self, element: Element, entry: Entry) -> None:
        if element.has_state:
            self._entered[element.key] = entry

    def carried_over(self, old_blocks: list[Json], new_blocks: list[Json]) -> "Entries":
        """An element that keeps its ids keeps its entry. An input does so even untouched, despite a new `initial_…`."""
        staying = {(element.key, element.type) for element in elements_in(new_blocks)}
        return Entries(
            {
                element.key: self.of(element)
                for element in elements_in(old_blocks)
                if (element.key, element.type) in staying and (element.is_input or element.key in self._entered)
            }
        )

    def to_wire(self, blocks: list[Json]) -> Json:
        values: Json = {}
        for element in elements_in(blocks):
            if element.has_state:
                block_id, action_id = element.key
                values.setdefault(block_id, {})[action_id] = element.to_state(self.of(element))
        return {"values": values}
