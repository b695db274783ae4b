"""A team's own SQLite and PostgreSQL databases, as tools."""
