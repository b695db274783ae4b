"""What the policy does and would do: explain, replay, the report on cards, and warnings on rules."""
