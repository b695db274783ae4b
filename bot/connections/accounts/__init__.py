"""The accounts with which apps are reached, and how people connect theirs."""
