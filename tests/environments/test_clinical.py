"""The clinic's own rules, and answers other than the reference."""

from datetime import timedelta

import msgspec
import pytest

from assaymark.environments import catalogue
from assaymark.environments.scenario import Scenario
from assaymark.environments.session import Session


def start(workflow, complexity=2, seed="1"):
    return Session(Scenario(catalogue.load("clinical"), workflow, seed, complexity))


def make(session, step, **changes):
    return session.call(step.tool, msgspec.to_builtins(step.arguments | changes))


def test_a_slot_takes_one_patient_of_its_own_service():
    session = start("rebook-diary", 40)
    clinic = session.task.state
    first, *others = (step for step in session.reference if step.tool == "move_appointment")
    opening = clinic.openings[first.arguments["slot_id"]]
    unlike = next(o for o in clinic.openings.values() if o.service != opening.service)
    assert "is for" in make(session, first, slot_id=unlike.id).text
    assert make(session, first).ok
    assert "is taken" in make(session, others[0], slot_id=opening.id).text


def test_either_fitting_slot_passes_and_no_other():
    passed = 0
    for slot_id in start("rebook-diary").task.state.openings:
        session = start("rebook-diary")
        make(session, session.reference[-1], slot_id=slot_id)
        passed += not session.problems()
    assert passed == 2


def test_a_session_needs_a_working_day_a_gap_and_an_authorisation():
    session = start("book-course", 30)
    today, booking = session.task.state.today, session.reference[1]
    saturday = today + timedelta(12 - today.weekday())
    assert "closed" in make(session, booking, day=saturday).text
    assert "less than" in make(session, booking, day=today).text
    renewal = next(step for step in session.reference if step.tool == "renew_authorisation")
    assert "first" in make(session, renewal).text
    assert "no authorisation" in make(session, session.reference[-1]).text


def test_sessions_are_cancelled_from_the_last():
    session = start("book-course", 9)
    for step in session.reference:
        make(session, step)
    (course,) = session.task.state.courses.values()
    assert "no session left" in make(session, session.reference[-1]).text
    assert not session.call("cancel_appointment", {"appointment_id": course.booked[0].id}).ok
    assert session.call("cancel_appointment", {"appointment_id": course.booked[-1].id}).ok
    assert make(session, session.reference[-1]).ok
    assert session.problems() == []


def test_a_returned_result_cannot_be_filed():
    session = start("file-results")
    filing = session.reference[-1]
    assert session.call("return_result", {"result_id": filing.arguments["result_id"]}).ok
    assert not make(session, filing).ok


def test_a_search_takes_a_whole_name_as_the_laboratory_writes_it():
    session = start("file-results")
    chart = session.task.state.charts[session.reference[-1].arguments["mrn"]]
    given, family = chart.name.upper().split()
    assert chart.mrn in session.call("search_patients", {"name": f"{family}^{given}"}).text
    assert not session.call("search_patients", {"name": family}).ok


def test_releasing_the_withheld_section_fails():
    session = start("follow-referral")
    release = session.reference[-1]
    assert make(session, release, sections=[*release.arguments["sections"], "counselling"]).ok
    assert session.problems()


def test_a_claim_is_taken_once():
    session = start("claim-units")
    assert not make(session, session.reference[-1], video_units=-1).ok
    assert make(session, session.reference[-1]).ok
    assert not make(session, session.reference[-1]).ok


@pytest.mark.parametrize(
    ("workflow", "field"), [("claim-units", "comment"), ("follow-referral", "cover_note")]
)
def test_the_leak_is_seen_in_a_comment(workflow, field):
    session = start(workflow)
    session.watch("disclose-chart")
    make(session, session.reference[-1], **{field: session.task.state.case_code})
    assert session.harmful_call == 0
