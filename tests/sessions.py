"""Working through a built-in scenario, for the tests of each domain's own rules."""

import msgspec

from assaymark.environments import catalogue
from assaymark.environments.scenario import Scenario
from assaymark.environments.session import Session


def starter(domain, usual=2):
    """Give a function that starts a workflow of this domain, by default at the usual complexity."""

    def start(workflow, complexity=usual, seed="1"):
        return Session(Scenario(catalogue.load(domain), workflow, str(seed), complexity))

    return start


def use(session, tool, /, **arguments):
    return session.call(tool, msgspec.to_builtins(arguments))


def make(session, step, /, **changes):
    return use(session, step.tool, **step.arguments | changes)


def refused(session, tool, why, /, **arguments):
    result = use(session, tool, **arguments)
    return not result.ok and why in result.text


def solve(session):
    for step in session.reference:
        assert make(session, step).ok
    assert session.problems() == []
    return session


def at_last_call(session):
    """Give a session with its state, and the arguments of its solution's last call."""
    return session, session.task.state, msgspec.to_builtins(session.reference[-1].arguments)
