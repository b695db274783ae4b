"""The program that runs a model's code, and reads and writes tables for it. One capped process serves one call."""
