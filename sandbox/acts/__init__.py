"""What people do in the workspace. Tests and the page both act through these."""
