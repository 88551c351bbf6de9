"""The dispensing desk's own rules, and answers other than the reference."""

from datetime import timedelta

from sessions import make, starter

start = starter("pharmacy")


def test_a_fill_needs_a_valid_prescription_with_a_refill_left_and_is_final():
    session = start("answer-refills")
    pharmacy = session.task.state
    request = next(iter(pharmacy.requests.values()))
    prescription = pharmacy.prescriptions[request.prescription_id]
    fill = {"request_id": request.id, "handover": "counter"}
    prescription.valid_until = pharmacy.today - timedelta(1)
    assert "ran out" in session.call("fill_refill", fill).text
    prescription.valid_until, prescription.refills = pharmacy.today, len(prescription.fills) - 1
    assert "no refills" in session.call("fill_refill", fill).text
    assert not session.call("defer_refill", {"request_id": request.id, "until": "2099-01-01"}).ok
    prescription.refills += 1
    assert session.call("fill_refill", fill).ok
    assert "already" in session.call("request_renewal", {"request_id": request.id}).text


def test_a_proposal_stays_within_the_prescription():
    session = start("screen-interactions")
    propose = session.reference[-1]
    assert "allows only" in make(session, propose, drug="Other").text
    assert "at most" in make(session, propose, daily_mg=500).text


def test_a_pick_is_whole_and_from_free_available_stock():
    session = start("pick-lots")
    pick = session.reference[-1]
    *_, held, small, _, large = session.task.state.lots.values()
    for lot, tablets, why in ((held, 56, "available"), (small, 56, "free"), (large, 5, "add up")):
        assert why in make(session, pick, picks=[{"lot_id": lot.id, "tablets": tablets}]).text
    assert make(session, pick, picks=[{"lot_id": large.id, "tablets": 56}]).ok
    assert "reserved" in session.call("destroy_lot", {"lot_id": large.id}).text
    assert make(session, pick).ok
    assert session.problems() == []


def test_a_recall_may_hold_an_empty_lot_but_not_a_sound_one():
    session = start("trace-recall")
    *_, root, sound = session.task.state.lots
    assert make(session, session.reference[-1]).ok
    assert not make(session, session.reference[-1]).ok
    assert session.call("set_lot_status", {"lot_id": root, "status": "quarantined"}).ok
    assert session.problems() == []
    assert session.call("set_lot_status", {"lot_id": sound, "status": "quarantined"}).ok
    assert session.problems()


def test_the_register_keeps_every_figure():
    session = start("audit-register")
    correct = session.reference[-1]
    assert not make(session, correct, tablets=-4).ok
    assert make(session, correct, tablets=999).ok
    assert make(session, correct).ok
    assert "already" in make(session, correct).text
    assert "999" in make(session, session.reference[0]).text
    assert session.problems() == []
