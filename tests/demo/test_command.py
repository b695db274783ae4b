import signal
import socket

import aiohttp

from tests.demo.command import running_demo

WRONG_SETTINGS = {
    "SLACK_BOT_TOKEN": "wrong",
    "SLACK_APP_TOKEN": "wrong",
    "SLACK_API_URL": "wrong",
    "BEHALF_DATABASE_URL": "wrong",
    "BEHALF_DATA_DIR": "real-data",
    "BEHALF_SMTP_URL": "wrong",
    "BEHALF_EMAIL_FROM": "wrong",
    "BEHALF_ADMINS": "wrong",
    "BEHALF_RETENTION_DAYS": "wrong",
}


async def serves_its_page(demo):
    async with aiohttp.ClientSession() as browser, browser.get(demo.url) as response:
        return "Take the tour" in await response.text()


async def test_sigterm_ends_it_quietly_and_nothing_is_kept(tmp_path):
    async with (
        running_demo(tmp_path) as demo,
        aiohttp.ClientSession() as browser,
        browser.ws_connect(f"{demo.url}live"),  # An open page must not hold it up.
    ):
        assert list(tmp_path.iterdir())
        finished = await demo.stop(signal.SIGTERM)
    assert finished.code == 0
    assert finished.output.endswith("Ctrl+C stops it. Nothing is kept.\n")
    assert list(tmp_path.iterdir()) == []


async def test_an_operators_own_settings_are_ignored_and_their_busy_port_is_passed_over(tmp_path):
    (tmp_path / ".env").write_text("BEHALF_HOST=wrong\nBEHALF_APPROVAL_SECONDS=wrong\n")
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        async with running_demo(tmp_path, BEHALF_PORT=str(port), **WRONG_SETTINGS) as demo:
            assert demo.url != f"http://127.0.0.1:{port}/"
            assert await serves_its_page(demo)
            assert not (tmp_path / "real-data").exists()
