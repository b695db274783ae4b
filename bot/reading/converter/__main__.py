"""Takes a line of JSON and the file. Gives a line of JSON, then the bytes of each picture, then the text."""

import json
import resource
import sys
from contextlib import suppress

from .formats import File, read
from .result import CHARACTERS, Unreadable, sentences

# Old pages leave tags open, and each then nests in the last.
DEEPEST_CALL = 20_000


def main() -> None:
    job = json.loads(sys.stdin.buffer.readline())
    limits = {resource.RLIMIT_CORE: 0, resource.RLIMIT_CPU: job["cpu_seconds"], resource.RLIMIT_AS: job["memory_bytes"]}
    for which, limit in limits.items():
        # The limit may be lower already, and macOS has none on memory.
        with suppress(ValueError):
            resource.setrlimit(which, (limit, limit))
    sys.setrecursionlimit(DEEPEST_CALL)
    try:
        found = read(File(sys.stdin.buffer.read(), **job["file"]))
    except Unreadable as cause:
        print(json.dumps({"problem": str(cause)}))
        return
    text, cut = found.text, ""
    if len(text) > CHARACTERS:
        # Half a row would pass for a whole one with other values.
        text = text[: text.rfind("\n", CHARACTERS - 10_000, CHARACTERS) + 1 or CHARACTERS]
        cut = f"It is cut: I read only its first {CHARACTERS // 10**6} million characters."
    pictures = [(len(each.data), each.media_type, each.label) for each in found.pictures]
    head = json.dumps({"shape": found.shape, "caveat": sentences(cut, found.caveat), "pictures": pictures})
    # A database stores neither NUL nor half a surrogate pair.
    storable = text.replace("\0", "\ufffd").encode(errors="replace")
    sys.stdout.buffer.writelines([head.encode(), b"\n", *(each.data for each in found.pictures), storable])


if __name__ == "__main__":
    main()
