"""Loopback stand-ins for three providers' wire protocols. Each calls one tool, and then repeats its result."""

import json
from collections.abc import Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass

from aiohttp import web

KEY = "test-key"
TOOL, INPUT = "tasks_create", {"project": "general", "title": "Press kit"}


@dataclass(frozen=True)
class Provider:
    model: str
    url_setting: str
    key_setting: str
    path: str
    answer: Callable[[dict], web.Response]

    @asynccontextmanager
    async def serving(self):
        """Yields its address, and the headers and body of each request so far."""
        requests = []

        async def receive(request):
            requests.append((request.headers, await request.json()))
            return self.answer(requests[-1][1])

        app = web.Application()
        app.router.add_post(self.path, receive)
        runner = web.AppRunner(app, shutdown_timeout=0.01)
        await runner.setup()
        try:
            await web.TCPSite(runner, "127.0.0.1", 0).start()
            yield f"http://127.0.0.1:{runner.addresses[0][1]}", requests
        finally:
            await runner.cleanup()


def _anthropic(body):
    results = [part for part in body["messages"][-1]["content"] if part["type"] == "tool_result"]
    if results:
        assert results[0]["tool_use_id"] == body["messages"][-2]["content"][0]["id"]
        block = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": "".join(part["text"] for part in results[0]["content"])}
    else:
        block = {"type": "tool_use", "id": "toolu_1", "name": TOOL, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(INPUT)}
    usage = {"input_tokens": 10, "output_tokens": 1}
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": body["model"], "usage": usage}
    events = [
        {"type": "message_start", "message": message | {"content": []}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn" if results else "tool_use"}, "usage": usage},
        {"type": "message_stop"},
    ]
    assert body.get("stream"), body
    stream = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    return web.Response(text=stream, content_type="text/event-stream")


def _google(body):
    results = [part["functionResponse"] for part in body["contents"][-1]["parts"] if "functionResponse" in part]
    if results:
        # Gemini rejects a history that has lost the signature of its call.
        assert body["contents"][-2]["parts"][0]["thoughtSignature"] == "c2lnbmVk"
        part = {"text": next(iter(results[0]["response"].values()))}
    else:
        part = {"functionCall": {"name": TOOL, "args": INPUT}, "thoughtSignature": "c2lnbmVk"}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": 10, "candidatesTokenCount": 1, "totalTokenCount": 11}
    return web.json_response({"candidates": [candidate], "usageMetadata": usage, "modelVersion": "gemini-2.5-flash"})


def _openai(body):
    assert body["store"] is False
    last = body["input"][-1]
    thought = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"}
    if last.get("type") == "function_call_output":
        assert last["call_id"] == body["input"][-2]["call_id"]
        # With nothing stored, OpenAI knows its earlier reasoning only if that is sent back.
        assert "reasoning.encrypted_content" in body["include"] and "previous_response_id" not in body
        assert body["input"][-3]["encrypted_content"] == "sealed"
        text = {"type": "output_text", "text": last["output"], "annotations": []}
        item = {"type": "message", "id": "msg_1", "role": "assistant", "content": [text]}
    else:
        item = {
            "type": "function_call",
            "id": "fc_1",
            "call_id": "call_1",
            "name": TOOL,
            "arguments": json.dumps(INPUT),
        }
    usage = {"input_tokens": 10, "output_tokens": 1, "total_tokens": 11}
    response = {"id": "resp_1", "object": "response", "created_at": 1, "model": body["model"], "usage": usage}
    return web.json_response(response | {"status": "completed", "output": [thought, item | {"status": "completed"}]})


PROVIDERS = [
    Provider(
        "anthropic:claude-sonnet-5-5",
        "ANTHROPIC_BASE_URL",
        "ANTHROPIC_API_KEY",
        "/v1/messages",
        _anthropic,
    ),
    Provider(
        "google:gemini-2.5-flash",
        "GOOGLE_GEMINI_BASE_URL",
        "GOOGLE_API_KEY",
        "/v1beta/models/gemini-2.5-flash:generateContent",
        _google,
    ),
    Provider("openai:gpt-5", "OPENAI_BASE_URL", "OPENAI_API_KEY", "/responses", _openai),
]
