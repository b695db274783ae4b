"""How a person gives Behalf the transcript that Slack withholds."""

HOW_TO_GET_IT = (
    "To give me the transcript:\n"
    "1. In this huddle's thread, click the huddle notes that Slack posted. They exist only if AI notes were on.\n"
    "2. Scroll to the bottom of the notes, and click the huddle transcript.\n"
    "3. Select all of its text, and copy it.\n"
    "4. Paste it in this thread with a mention of me. If it is long, upload it as a text file.\n"
    "A transcript from another recorder works too, as captions, text or Word."
)
