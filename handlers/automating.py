"""Builds the parts that keep and run automations."""

from dataclasses import dataclass

from bot.automations.authoring import Authoring
from bot.automations.checking import Checker
from bot.automations.failures import Failures
from bot.automations.firings import Firings
from bot.automations.timetable import Timetable
from bot.automations.triggers import Triggers
from bot.jobs import Jobs
from bot.runs.stop import Stopping
from bot.tools.tool import Services


@dataclass(frozen=True)
class Automations:
    authoring: Authoring
    triggers: Triggers
    timetable: Timetable
    firings: Firings
    failures: Failures
    checker: Checker


def build_automations(services: Services, jobs: Jobs, checker: Checker, stopping: Stopping) -> Automations:
    db, people, outbox = services.db, services.people, services.outbox
    failures = Failures(db, people.directory, outbox)
    authoring = Authoring(services, checker, stopping, failures)
    firings = Firings(services, jobs, checker, authoring, failures)
    triggers = Triggers(db, people, jobs, failures)
    return Automations(authoring, triggers, Timetable(db, people.directory, triggers), firings, failures, checker)
