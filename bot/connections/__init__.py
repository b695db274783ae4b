"""Connected apps and databases: their tools, and the accounts with which they are reached."""
