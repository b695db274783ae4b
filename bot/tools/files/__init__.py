"""Reading attachments, computing on them, and handing back files and charts."""
