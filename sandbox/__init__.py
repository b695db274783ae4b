"""A local stand-in for Slack, with a web page, for the demo and the tests. See docs/sandbox.md."""

from sandbox.driver import Sandbox
from sandbox.mailbox import Mail
from sandbox.tour import Suggestion
from sandbox.wire import NotAcknowledged
from sandbox.workspace.channel import Channel
from sandbox.workspace.file import Clip, File
from sandbox.workspace.huddle import Huddle
from sandbox.workspace.message import Message
from sandbox.workspace.people import Group, Person
from sandbox.workspace.view import View

__all__ = [
    "Channel",
    "Clip",
    "File",
    "Group",
    "Huddle",
    "Mail",
    "Message",
    "NotAcknowledged",
    "Person",
    "Sandbox",
    "Suggestion",
    "View",
]
