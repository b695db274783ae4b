"""Spoken requests: huddles, live feeds, pasted transcripts and voice clips."""
