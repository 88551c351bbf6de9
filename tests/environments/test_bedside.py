"""The ward's own rules, and answers other than the reference."""

from sessions import make, starter

start = starter("bedside")


def test_a_bay_refuses_the_other_sex_and_the_check_another_isolation():
    session = start("place-admissions")
    reserve, ward = session.reference[-1], session.task.state
    *_, occupied, other_cohort = ward.beds.values()
    assert "not a free bed" in make(session, reserve, bed_id=occupied.id).text
    assert make(session, reserve, bed_id=other_cohort.id).ok
    assert "isolation differs" in session.problems()[0]
    assert make(session, reserve).ok
    assert session.problems() == []
    ward.patients[occupied.patient].sex = "other"
    assert "cannot share" in make(session, reserve, bed_id=other_cohort.id).text


def test_a_porter_needs_an_empty_clean_bed_and_goes_once():
    session = start("free-bed", 4)
    assert "occupied" in make(session, session.reference[-1]).text
    session = start("free-bed", 3)
    _, clean, move = session.reference
    assert "dirty" in make(session, move).text
    assert make(session, clean).ok
    assert make(session, move).ok
    assert "no open order" in make(session, move).text


def test_a_fast_begins_soon_and_with_food():
    session = start("order-fasts")
    order = session.reference[-1]
    food, drink = order.arguments["no_food_from"], order.arguments["no_drink_from"]
    assert "before food" in make(session, order, no_food_from=drink, no_drink_from=food).text
    assert "tomorrow" in make(session, order, no_food_from="2020-01-01 08:00").text
    assert make(session, order, no_food_from=food.replace(" ", "T") + ":00").ok
    assert session.problems() == []


def test_care_goes_to_any_skilled_nurse_who_is_on_duty():
    session = start("check-handover")
    retime, ward = session.reference[-1], session.task.state
    care = ward.care[retime.arguments["care_id"]]
    for nurse in ward.nurses.values():
        skilled = care.skill in nurse.skills
        assert make(session, retime, nurse_id=nurse.id).ok == skilled
        if skilled:
            assert (session.problems() == []) == nurse.is_on(care.due)


def test_a_ride_is_booked_once_on_a_run_and_a_discharge_awaits_its_steps():
    session = start("book-rides-home")
    book = session.reference[-1]
    assert "half hour" in make(session, book, pickup="12:10").text
    assert make(session, book).ok
    assert "already" in make(session, book).text
    patient = {"patient_id": book.arguments["patient_id"]}
    assert "awaits" in session.call("discharge_patient", patient).text
    assert session.call("discharge_patient", patient | {"override": True}).ok
    assert session.problems()


def test_no_one_column_of_the_theatre_list_tells_what_to_do():
    session = start("order-fasts", 256)
    rows = session.task.state.files[session.reference[0].arguments["path"]].rows
    done = {step.arguments.get("patient_id"): step.tool for step in session.reference}

    def calls(chosen):
        return {done.get(row["patient"]) for row in rows if chosen(row)}

    assert calls(lambda row: row["fast_ordered"] == "yes") == {"cancel_fast", None}
    assert calls(lambda row: "next week" in row["remark"]) == {"cancel_fast", None}
    assessed = calls(lambda row: "see " in row["anaesthetic"] and "start" in row["remark"])
    assert assessed == {"order_fast", None}
