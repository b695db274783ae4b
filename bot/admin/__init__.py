"""Changes to policy. Every way in calls these functions, which check rights and keep the record."""
