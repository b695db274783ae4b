"""The agent. Imports point down the layers listed in pyproject.toml; jobs are the only way up."""
