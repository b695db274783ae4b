"""An MCP server over stdio that misbehaves on request. It imports little, so it starts in milliseconds.

Its one optional argument is a JSON file of tools, read again at each listing. A tool that it does not know echoes.
"""

import json
import os
import sys
import time


def command(tools_file=None):
    return [sys.executable, "-I", "-S", __file__, *([str(tools_file)] if tools_file else [])]


def environment():
    """Report the program's environment variables."""
    return json.dumps(dict(os.environ))


def cwd():
    """Report the program's folder."""
    return os.path.realpath(os.curdir)


def pid():
    """Report the program's process id."""
    return str(os.getpid())


def echo(text: str = ""):
    """Repeat the text."""
    return text


def sleep(seconds: float = 600):
    """Answer nothing at all for a while."""
    time.sleep(seconds)
    return "Awake."


def crash():
    """Exit without answering."""
    print("The program crashed.", file=sys.stderr, flush=True)
    os._exit(3)


def junk():
    """Print lines that are not JSON-RPC, then answer."""
    print('Listening...\n{"half": \n[1, 2]')
    return "After the junk."


def large(size: int = 2**20):
    """Return this many bytes."""
    return "x" * size


def endless():
    """Start a line and never end it."""
    while True:
        sys.stdout.write("x" * 2**18)
        time.sleep(0.01)


TOOLS = {tool.__name__: tool for tool in (environment, cwd, pid, echo, sleep, crash, junk, large, endless)}
TYPES = {str: "string", int: "integer", float: "number"}


def listing():
    if sys.argv[1:]:
        with open(sys.argv[1]) as file:  # noqa: PTH123
            return [{"inputSchema": {"type": "object"}} | tool for tool in json.load(file)]
    return [
        {
            "name": name,
            "description": tool.__doc__,
            "inputSchema": {
                "type": "object",
                "properties": {key: {"type": TYPES[kind]} for key, kind in tool.__annotations__.items()},
            },
            "annotations": {"readOnlyHint": True},
        }
        for name, tool in TOOLS.items()
    ]


def answer(method, params):
    match method:
        case "initialize":
            about = {"serverInfo": {"name": "program", "version": "1"}, "capabilities": {"tools": {}}}
            return {"result": about | {"protocolVersion": params["protocolVersion"]}}
        case "ping":
            return {"result": {}}
        case "tools/list":
            return {"result": {"tools": listing()}}
        case "tools/call":
            tool, arguments = TOOLS.get(params["name"]), params.get("arguments") or {}
            text = tool(**arguments) if tool else json.dumps(arguments)
            return {"result": {"content": [{"type": "text", "text": text}]}}
    return {"error": {"code": -32601, "message": "Method not found"}}


def main():
    for line in sys.stdin:
        message = json.loads(line)
        if "id" in message and "method" in message:
            reply = answer(message["method"], message.get("params") or {})
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **reply}), flush=True)


if __name__ == "__main__":
    try:
        main()
    except BrokenPipeError:
        os._exit(0)
