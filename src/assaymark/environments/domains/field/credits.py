"""Service levels: running the contract's clock over the work logs of one stubborn fault.

Time is counted in covered hours since the calendar began, so that a span is a subtraction and only
the logs show nights and weekends.
"""

from datetime import date

from assaymark.environments import (
    Document,
    Draw,
    Office,
    Slot,
    Steps,
    Task,
    call,
    dated,
    differences,
)
from assaymark.environments.domains.field import tools
from assaymark.environments.domains.field.state import MACHINES, Service, open_service

_OPENS, _DAY_HOURS = 8, 8
_RUNNING = ("technician assigned", "work in progress", "waiting for parts", "waiting for the maker")
_STOPPED = ("waiting for site access", "waiting for the customer's approval")
_OUR_FAULT = (
    "Service manager: we caused the wait in this log, so please count it in full.",
    "Service manager: our paperwork was late. Please keep the clock running through this log.",
)
_THEIR_FAULT = (
    "Service manager: we did not cause any wait in this log, so please count it as usual.",
    "Service manager: our paperwork was on time. Please keep to the contract for this log.",
)
_REMARKS = ("", "It shows only under load.", "The customer rang to chase us.")
_FIRST = "First report of the fault."
_LINKS = (
    "Follows on from {earlier}. A different fault at this site is in {other}.",
    "Not to be confused with {other}, which is the machine next to it. Earlier work: {earlier}.",
    "Taken over from {earlier}. The link to {other} was made in error.",
)
# Each names a third account, so that being named does not mark the right one.
_ACCOUNTS = (
    "Customer: please put any credit on our account {new}, and bill spares to {third}.",
    "Customer: {third} is now for spares, and {old} for the fee only. Please credit {new}.",
    "Customer: we asked for credits to go to {third}, but have closed it. Please use {new}.",
    "Customer: please credit {new}. Last month's credit went to {third} by mistake.",
)


def _covered_hour(day: date) -> int:
    """Give the number of a weekday's first covered hour."""
    weeks, weekday = divmod(day.toordinal() - 1, 7)
    return (weeks * 5 + weekday) * _DAY_HOURS


def _stamp(hour: int) -> str:
    """Write the time at which a covered hour begins, or one outside cover that is as good."""
    days, time = hour // _DAY_HOURS, _OPENS + hour % _DAY_HOURS
    if time == _OPENS:
        days, time = (days, 6) if days % 2 else (days - 1, 19)
    weeks, weekday = divmod(days, 5)
    return f"{dated(date.fromordinal(weeks * 7 + weekday + 1))} {time:02}:00"


def _add_log(service: Service, draw: Draw, end: int, outcome: str) -> tuple[Document, int, int]:
    """File a work log that ends at an hour, and give its first hour and the hours that count."""
    spans = [(draw.pick(_RUNNING), draw.number(3, 6))]
    remark, waited = draw.pick(_REMARKS), 0
    if outcome == "fixed" or draw.chance(0.5):
        waited = draw.number(1, 5)
        spans.insert(draw.number(0, 1), (draw.pick(_STOPPED), waited))
    start = hour = end - sum(hours for _, hours in spans)
    if draw.chance(0.4):
        remark = draw.pick(_OUR_FAULT + _THEIR_FAULT if waited else _THEIR_FAULT)
        waited = 0 if remark in _OUR_FAULT else waited
    rows = []
    for status, hours in [*spans, (outcome, 0)]:
        rows.append({"from": _stamp(hour), "status": status})
        hour += hours
    path = f"worklogs/{draw.id('LOG')}.{draw.pick(('jsonl', 'csv', 'xml', 'md'))}"
    return service.add_file(Document(path, rows, remark)), start, end - start - waited


def credit_late_fix(draw: Draw, complexity: int) -> Task[Service]:
    """Follow a fault back through its work logs, run the service clock, and credit the overrun."""
    service, fault = open_service(draw), draw.id("FLT")
    service.credits[fault] = None
    target, rate = 2, draw.pick((10, 20, 50))
    old, new, third = draw.id("ACC"), draw.id("ACC"), draw.id("ACC")
    end = _covered_hour(draw.today) - draw.number(1, 12)
    wish = draw.pick(_ACCOUNTS).format(old=old, new=new, third=third)
    heading = f"{fault}, {draw.pick(MACHINES)}. Contract account {old}. {wish}"

    logs: list[Document] = []
    steps, counted = Steps(), 0
    for _, piece in draw.spend(complexity - 1, {"log": 1}):
        log, start, hours = _add_log(service, piece, end, "handed on" if logs else "fixed")
        if logs:
            other, _, _ = _add_log(service, piece, end - piece.number(0, 3), "handed on")
            other.text = f"{_FIRST} {other.text}".strip()
            link = piece.pick(_LINKS).format(earlier=log.name, other=other.name)
            logs[-1].text = f"{link} {logs[-1].text}".strip()
        logs.append(log)
        end, counted = start, counted + hours
        steps.add(call(Office.read_file, log.name))
    logs[-1].text = f"{_FIRST} {logs[-1].text}".strip()
    logs[0].text = f"{heading}\n{logs[0].text}"

    amount = (counted - target) * rate
    steps.add(
        call(tools.issue_credit, fault, amount, new),
        also=call(tools.issue_credit, fault.lower(), amount, new.lower(), "With our apologies."),
        wrong=call(tools.issue_credit, fault, amount, draw.pick((old, third))),
    )
    return Task(
        f"Credit the customer for the late fix of {fault}. Its last work log is {logs[0].name}; "
        "go back from there to the first report. In a log, each status lasts until the next line. "
        "The service clock runs from 08:00 to 16:00, Monday to Friday, with no holidays. It stops "
        "while we wait for site access or for the customer's approval, unless the service manager "
        f"asks otherwise in that log. We owe {rate} euros for each hour on the clock beyond the "
        f"first {target}, over all the logs together. Credit the contract account, unless the "
        "customer asks for another of theirs.",
        service,
        steps,
        check=lambda now: differences("credit for", {fault: (amount, new)}, now.credits),
        slots=Slot.ends("work log", logs, "text", "file"),
        structure="chain",
        one_shot=True,
    )
