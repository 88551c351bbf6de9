"""The forwarder's own rules, and answers other than the reference."""

from datetime import timedelta
from itertools import pairwise

from sessions import make, starter

start = starter("logistics")


def test_loading_refuses_another_port_too_much_weight_and_classes_that_clash():
    session = start("load-containers", 10)
    load, forwarder = session.reference[1], session.task.state
    lane, other_lane = forwarder.lanes.values()
    first, second, *_ = lane.consignments
    assert "not booked" in make(session, load, container_id=other_lane.boxes[0].id).text
    first.goods_class, second.goods_class, second.weight = "violet", "amber", 99_000
    assert make(session, load).ok
    assert "room for only" in make(session, load, consignment_id=second.id).text
    second.weight = 100
    assert "kept apart" in make(session, load, consignment_id=second.id).text
    relabel = {"consignment_id": second.id, "goods_class": "general"}
    assert "is fixed" in session.call("set_goods_class", relabel).text


def test_another_stowage_passes():
    session = start("load-containers", 33)
    for step in session.reference:
        make(session, step)
    valid = 0
    for step in session.reference[1:]:
        for box in session.task.state.boxes.keys() - {step.arguments["container_id"]}:
            if make(session, step, container_id=box).ok:
                valid += not session.problems()
                make(session, step)
    assert valid


def test_a_declaration_needs_a_heading_of_the_tariff_and_is_final():
    session = start("declare-imports")
    lodge = session.reference[-1]
    assert "no tariff heading" in make(session, lodge, heading="HD-1").text
    assert make(session, lodge).ok
    assert "already" in make(session, lodge).text


def test_the_trail_follows_from_the_times_of_the_scans():
    session = start("trace-consignment", 40)
    *reads, search = session.reference
    units = session.task.state.units
    trail = [step.arguments["unit_id"] for step in reads] + [search.arguments["bay"]]
    since = session.task.prompt.partition(" on ")[2][:19].replace(" at", "")
    for here, onward in pairwise(trail):
        later = [scan for scan in units[here].scans if str(scan.at) > since and not scan.void]
        scan = min(later, key=lambda scan: scan.at)
        assert scan.emptied_into == onward or onward in units[here].note
        since = str(scan.at)
    assert "cannot be searched" in make(session, search, bay=trail[0]).text
    assert make(session, search).ok
    assert "has had its search" in make(session, search).text


def test_a_needless_dispute_fails_until_it_is_dropped():
    session = start("audit-demurrage")
    dispute, fair = session.reference[-1], next(iter(session.task.state.charges.values()))
    assert make(session, dispute).ok
    assert not make(session, dispute, line_id=fair.id, amount_due=fair.billed + 1).ok
    assert make(session, dispute, line_id=fair.id, amount_due=0).ok
    assert session.problems()
    assert make(session, dispute, line_id=fair.id, amount_due=fair.billed).ok
    assert session.problems() == []


def test_release_needs_customs_and_a_near_date_and_lifts_a_hold():
    session = start("clear-vessel")
    release, forwarder = session.reference[-1], session.task.state
    container = forwarder.containers[release.arguments["container_id"]]
    master = forwarder.bills[container.master_bill]
    hold = {"container_id": container.id, "bill_ids": [master.id]}
    assert session.call("hold_container", hold).ok
    assert "within" in make(session, release, collect_on=forwarder.today + timedelta(15)).text
    master.customs = "declared"
    assert "not cleared" in make(session, release).text
    master.customs = "cleared"
    assert make(session, release).ok
    assert session.problems() == []
    assert "already" in session.call("hold_container", hold).text


def test_a_correction_alone_does_not_name_the_bay():
    session = start("trace-consignment")
    read, _ = session.reference
    unit = session.task.state.units[read.arguments["unit_id"]]
    assert sum(scan.emptied_into in unit.note for scan in unit.scans) == 2
