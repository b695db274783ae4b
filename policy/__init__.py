"""The decision, as a pure function of frozen facts. Start at `decision.decide`."""
