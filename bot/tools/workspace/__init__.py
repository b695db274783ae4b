"""Projects, tasks, documents and notes, which Behalf keeps itself."""
