"""The built-in tools, so that a test need not be edited for each one that is added."""

from bot.admin.sharing import projects_share
from bot.automations.reminders.tools import REMINDER_TOOLS
from bot.automations.tools import automation_tools
from bot.huddles.minutes.asking import MinutesRequests
from bot.huddles.read_tool import huddle_read
from bot.tools.catalog import built_in_tools

NOT_GRANTED_AT_FIRST = {"slack_post", "slack_dm", "web_fetch", "email_send"}
HUDDLE_TOOLS = [huddle_read, MinutesRequests(None, None).as_tool()]
ADDED_LATER = [*automation_tools(None, None), *REMINDER_TOOLS, *HUDDLE_TOOLS, projects_share]


def built_in():
    """The facts of each, but for `email_send`, which needs a mail server."""
    return [tool.facts for tool in (*built_in_tools(None), *ADDED_LATER)]


def granted_at_first():
    return [tool for tool in built_in() if tool.name not in NOT_GRANTED_AT_FIRST]
