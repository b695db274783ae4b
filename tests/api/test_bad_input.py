import asyncio
import subprocess
import sys

import pytest

from tests.harness.office import email

INVALID = [
    b"",
    b"input=hi",
    b"[]",
    b"{}",
    b"\xff\xfe",
    b'{"input": " "}',
    b'{"input": 7}',
    b'{"input": "a\\u0000b"}',
    b'{"input": "\\ud800"}',
    b'{"input": "hi", "\\udc00": 1}',
    b'{"input": "hi", "as": "U1"}',
    b'{"input": "hi", "conversation": "a\\n"}',
    b'{"input": NaN}',
    b'{"input": 1e999}',
    b'{"input": %s}' % (b"9" * 5000),
    b'{"input": "%s"}' % (b"x" * 40_001),
    b"[" * 100_000,
]


async def test_bad_requests_get_the_status_that_a_client_expects(office, key):
    priya = await key(office.priya)

    async def never_ends():
        yield b"{"
        await asyncio.Event().wait()

    for authorization in ("", "Basic abc", "Bearer", "Bearer bhf_é", f"Bearer {priya.token}x"):
        refused = await priya.send("POST", "/runs", data=never_ends(), headers={"Authorization": authorization})
        assert refused.refusal == (401, "bad_key") and refused.headers["WWW-Authenticate"].startswith("Bearer")
    for body in INVALID:
        assert (await priya.send("POST", "/runs", data=body)).refusal == (422, "invalid"), body[:40]
    for query in ("limit=0", f"limit={'9' * 5000}", "limit=%00", "cursor=%00", "cursor=%ed%a0%80"):
        assert (await priya.get(f"/approvals?{query}")).refusal == (422, "invalid")
    for path in ("", "/", "/docs", "/runs/", "/runs/a%0Ab", "/runs/%ed%a0%80"):
        assert (await priya.get(path)).refusal == (404, "not_found")
    assert "decision" in (await priya.post("/runs/a/approvals/b", decision="maybe")).json["error"]["message"]
    assert (await priya.post("/runs", "k" * 256, input="hi")).refusal == (422, "invalid")
    assert (await priya.post("/runs", input="x" * 300_000)).refusal == (413, "too_large")
    for path, allowed in [("/runs", "POST, GET, HEAD"), ("/runs/a/stop", "POST"), ("/openapi.json", "GET, HEAD")]:
        wrong = await priya.send("DELETE", path)
        assert wrong.refusal == (405, "method_not_allowed") and wrong.headers["Allow"] == allowed
    assert await priya.all("runs") == []


@pytest.mark.parametrize("settings", [{"BEHALF_API_PER_MINUTE": 1}])
async def test_each_key_has_its_own_rate(office, key):
    busy, other = await key(office.priya), await key(office.priya)

    first, second = await busy.get("/runs"), await busy.get("/runs")

    assert first.status == (await other.get("/runs")).status == 200
    assert second.refusal == (429, "rate_limited") and 0 < int(second.headers["Retry-After"]) <= 50


@pytest.mark.parametrize("settings", [{"BEHALF_API_PER_MINUTE": 10**6, "BEHALF_MODEL": "none"}])
@pytest.mark.slow
async def test_schemathesis_finds_no_server_error_and_nothing_undocumented(office, key, tmp_path):
    priya = await key(office.priya, "api --decide")
    [approval] = (await priya.run(email()))["approvals"]
    # Now and then with real ids, or it would see little but 404.
    (tmp_path / "schemathesis.toml").write_text(f"""
        dictionaries.runs.values = ["{approval["run"]}"]
        dictionaries.approvals.values = ["{approval["id"]}"]
        parameters."path.id" = {{ dictionary = "runs", probability = 0.7 }}
        parameters."path.approvalId" = {{ dictionary = "approvals", probability = 0.7 }}
    """)
    checks = "status_code_conformance,content_type_conformance,response_headers_conformance,response_schema_conformance"
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{priya.origin}/api/v1/openapi.json"]
    command += ["--url", priya.origin, "--header", f"Authorization: Bearer {priya.token}", "--max-redirects", "0"]
    command += ["--checks", f"not_a_server_error,negative_data_rejection,unsupported_method,{checks}"]
    command += ["--seed", "1", "--max-examples", "10", "--phases", "examples,coverage,fuzzing"]
    command += ["--suppress-health-check", "too_slow"]

    # With an empty environment, so that no proxy is used.
    finished = await asyncio.to_thread(subprocess.run, command, cwd=tmp_path, env={}, capture_output=True, text=True)

    print(finished.stdout, finished.stderr)
    assert finished.returncode == 0 and "Tested: 7" in finished.stdout
