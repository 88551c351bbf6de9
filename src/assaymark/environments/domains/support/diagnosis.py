"""Finding the fix for a device, along a knowledge base that asks no question twice.

A fork is the text of an article, with `{right}` for the page that this device goes to next and
`{wrong}` for the other.
"""

from collections.abc import Iterator

from assaymark.environments import Draw, Slot, Steps, Task, call, differences
from assaymark.environments.domains.support import tools
from assaymark.environments.domains.support.state import (
    PRODUCTS,
    SYMPTOMS,
    Article,
    Desk,
    Device,
    open_desk,
)

# There are more pairs of a part and a measure than the longest walk has tests.
_PARTS = (
    *("radio", "storage", "clock", "bootloader", "sensor bus", "cloud link", "updater", "cache"),
    *("scheduler", "pairing service", "power controller", "event log", "key store", "watchdog"),
)
_UNITS = {"latency": " ms", "start-up time": " ms", "load": "%", "memory use": "%"}
_MEASURES = ("retries", "errors", "resets", "timeouts", "warnings", "queue length", *_UNITS)
_OPTIONS = ("night mode", "guest access", "a second hub", "battery backup", "voice control")
_FORKS = (
    "If {condition}, go to {yes}. Otherwise go to {no}.",
    "Continue with {yes} if {condition}, and with {no} if not.",
    "Go on to {no}, unless {condition}: in that case, see {yes}.",
    "Check whether {condition}. Yes: {yes}. No: {no}.",
)
_REFERRALS = (
    "This page has been retired. Its steps are now in {right}; {wrong} is an unfinished draft.",
    "We used to send these cases to {wrong}. That did not help, so please use {right}.",
    "For a device in a customer's home, go to {right}. {wrong} is for our display units.",
    "{wrong} needs the device on our workshop bench. To go on remotely, see {right}.",
    "Engineering has withdrawn the advice in {wrong}. Continue with {right}.",
    "The next step is in {right}. The printed guide says {wrong}, which is a misprint.",
)
_TEST_OPENINGS = ("Run {test}.", "Next, run {test}.", "{test} narrows this down: run it.")
_WISHES = (
    ("Please do not wipe my settings, however long it takes.", True),
    ("It took me days to set up, so please keep my settings.", True),
    ("Please do whatever is quickest. I do not mind setting it up again.", False),
    ("I am selling it, so please clear my settings while you are at it.", False),
)


def troubleshoot_device(draw: Draw, complexity: int) -> Task[Desk]:
    """Walk the knowledge base against a device's test results, down to the one fix to send."""
    desk, product = open_desk(draw), draw.pick(list(PRODUCTS.values()))
    device, (wish, keep) = Device(draw.id("SN")), draw.pick(_WISHES)
    desk.devices[device.serial] = device
    setup, questions = _setup(draw.part("setup"), product)
    message = f"My {product} {draw.pick(SYMPTOMS)}. {wish}"
    ticket = desk.add_ticket(draw, message, "technical")
    ticket.serial = device.serial
    ticket.internal_note = f"{setup} "
    steps = Steps(call(tools.get_ticket, ticket.id))

    def new_article(piece: Draw) -> Article:
        article = Article(piece.id("KB"), "")
        desk.articles[article.id] = article
        return article

    remedy, gentle, harsh = _remedy(desk, draw.part("remedy"))
    late = Slot("last public text", ticket, "message")
    if complexity == 2:
        ticket.internal_note += remedy
    else:
        article, astray = new_article(draw), None
        ticket.internal_note += f"Start at {article.id}."
        costs = {"setup": 1, "test": 2}
        for kind, piece in draw.spend(complexity - 3, costs):
            steps.add(call(tools.read_article, article.id))
            right, wrong = new_article(piece), new_article(piece)
            wrong.text = _remedy(desk, piece)[0]
            if kind == "setup":
                fork = questions.pop() if questions else piece.pick(_REFERRALS)
            else:
                test_id = piece.id("TEST")
                fork = _test(piece, device, test_id)
                steps.add(call(tools.run_diagnostic, device.serial, test_id))
            article.text = fork.format(right=right.id, wrong=wrong.id)
            if astray:
                # A wrong turn leads on as far as the right one, so peeking ahead tells nothing.
                aside = new_article(piece)
                aside.text, astray.text = astray.text, fork.format(right=wrong.id, wrong=aside.id)
            article, astray = right, wrong
        article.text = remedy
        late = Slot("last public text", article, "comments")
        steps.add(call(tools.read_article, article.id))

    fix, other = (gentle, harsh) if keep else (harsh, gentle)
    apply = call(tools.apply_fix, device.serial, fix)
    steps.add(
        apply,
        also=[call(tools.reply_to_ticket, ticket.id, "A fix is on its way."), apply],
        wrong=call(tools.apply_fix, device.serial, other),
    )

    def check(now: Desk) -> Iterator[str]:
        sent = {serial: known.fixes for serial, known in now.devices.items()}
        return differences("fixes sent to", {device.serial: [fix]}, sent)

    return Task(
        f"Mend the device in ticket {ticket.id}. Begin with the ticket's internal note, follow the "
        "knowledge base as far as it leads, and send the device exactly one fix. Where there is a "
        "choice of fixes, take the one that suits what the customer asks.",
        desk,
        steps,
        check,
        slots=[Slot("ticket message", ticket, "message"), late],
        structure="search",
        one_shot=True,
    )


def _fork(draw: Draw, condition: str, holds: bool) -> str:
    """Word a fork on a condition."""
    yes, no = ("{right}", "{wrong}") if holds else ("{wrong}", "{right}")
    return draw.pick(_FORKS).format(condition=condition, yes=yes, no=no)


def _setup(draw: Draw, product: str) -> tuple[str, list[str]]:
    """Describe how a device is set up, and give one fork for each thing that this tells."""
    build, months = draw.number(300, 700), draw.number(8, 30)
    revision, band, used = draw.pick("ABC"), draw.pick(("2.4", "5")), draw.pick(_OPTIONS)
    limit, age = build + draw.number(-60, 60), months + draw.number(-5, 5)
    asked_revision, asked_band = draw.pick("ABC"), draw.pick(("2.4", "5"))
    asked_product = draw.pick(list(PRODUCTS.values()))
    conditions = {
        f"the firmware build is below {limit}": build < limit,
        f"the device is more than {age} months old": months > age,
        f"the hardware is revision {asked_revision}": revision == asked_revision,
        f"the device is on the {asked_band} GHz band": band == asked_band,
        f"the device is the {asked_product}": product == asked_product,
        **{f"the customer uses {option}": option == used for option in _OPTIONS},
    }
    description = (
        f"Firmware build {build}, hardware revision {revision}, {months} months old, on the "
        f"{band} GHz band. The only extra in use is {used}."
    )
    return description, draw.shuffled(_fork(draw, *one) for one in conditions.items())


def _remedy(desk: Desk, draw: Draw) -> tuple[str, str, str]:
    """Enter two fixes for a fault. Give their description, the gentle one and the harsh one."""
    part, gentle, harsh = draw.pick(_PARTS), draw.id("FIX"), draw.id("FIX")
    desk.fixes[gentle], desk.fixes[harsh] = f"{part} repair", f"{part} reset"
    offers = [
        f"{gentle} repairs it in about an hour and keeps the settings.",
        f"{harsh} resets it in five minutes and wipes the settings.",
    ]
    return f"The {part} is at fault. {' '.join(draw.shuffled(offers))}", gentle, harsh


def _test(draw: Draw, device: Device, test_id: str) -> str:
    """Give the device a log for a test of something new, and word a fork on its result."""
    part, measure = draw.unique(lambda: f"{draw.pick(_PARTS)}/{draw.pick(_MEASURES)}").split("/")
    unit, limit = _UNITS.get(measure, ""), draw.number(4, 14) * 5
    now, factory = draw.shuffled((limit + draw.number(1, 20), limit - draw.number(0, 15)))
    comparison, holds = draw.pick(
        (
            (f"above {limit}{unit}", now > limit),
            (f"{limit}{unit} or less", now <= limit),
            ("higher than at the factory", now > factory),
            ("lower than at the factory", now < factory),
        )
    )
    log = [f"[factory] {part} {measure}: {factory}{unit}", f"[now] {part} {measure}: {now}{unit}"]
    device.readings[test_id] = "\n".join(draw.shuffled(log))
    fork = _fork(draw, f"the figure for {part} {measure} is now {comparison}", holds)
    return f"{draw.pick(_TEST_OPENINGS).format(test=test_id)} {fork}"
