"""What the policy does and would do: explain, replay and the report on cards."""
