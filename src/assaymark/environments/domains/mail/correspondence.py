"""Work in the mailbox: filing what came in, and finding out whom to write to."""

from collections.abc import Iterator

from assaymark.environments import Document, Draw, Slot, Steps, Task, call, differences, mentions
from assaymark.environments.domains.mail import tools
from assaymark.environments.domains.mail.state import INBOX, Contact, Mailbox, Message, open_mailbox

_PROJECTS = ("Atlas", "Bramble", "Comet", "Dovetail", "Halcyon", "Lantern", "Meridian", "Tundra")
_PAPERS = ("quote", "floor plan", "timetable", "snag list", "budget", "site report", "order form")
_OPENINGS = (
    "Thanks for your patience on this.",
    "Following up on our call this morning.",
    "Sorry for the slow reply, I was travelling.",
    "A quick update before the week runs away.",
)
_NEWS = ("Ten ideas for a quieter office", "Our autumn webinars", "What is new in facilities")
_MATTERS = (
    "lift maintenance",
    "parking permits",
    "door badges",
    "window cleaning",
    "meter readings",
    "waste collection",
    "fire drills",
    "signage",
)


def triage_inbox(draw: Draw, complexity: int) -> Task[Mailbox]:
    """File each message under the project that it is really about, whatever its subject says."""
    box, steps = open_mailbox(draw), Steps(call(tools.list_messages))
    projects = sorted(draw.shuffled(_PROJECTS)[:4])
    box.folders += projects
    firms = [draw.firm() for _ in range(6)]
    standing = {key: message.folder for key, message in box.messages.items()}
    wanted: dict[str, str] = {}

    def receive(piece: Draw, subject: str, opening: str, folder: str = INBOX) -> Message:
        sender = piece.address(piece.person(), piece.pick(firms))
        message = Message(piece.id("MSG"), sender, subject, opening, folder=folder)
        box.messages[message.id], wanted[message.id] = message, folder
        return message

    flagged = receive(draw, f"{draw.pick(projects)}: sign-off", "Can we talk before you sign?")
    flagged.flagged = True

    costs = {"misnamed": 1, "newsletter": 1, "long": 2, "attached": 3, "reply": 3}
    for kind, piece in draw.spend(complexity - 1, costs, first="misnamed"):
        folder, other = piece.shuffled(projects)[:2]
        paper = piece.pick(_PAPERS)
        message = receive(piece, f"Re: {paper}", piece.pick(_OPENINGS))
        reads = [call(tools.read_message, message.id)]
        if kind == "misnamed":
            message.subject, reads = f"Re: {other} {paper}", []
            message.opening = piece.pick(
                (
                    f"I am reusing an old thread: please file this {paper} under {folder}.",
                    f"Ignore the subject. This {paper} is for {folder}; please file it there.",
                )
            )
        elif kind == "newsletter":
            folder, reads = "Newsletters", []
            message.subject = piece.pick(_NEWS)
            message.opening = f"Issue {piece.number(12, 90)} of our newsletter is now online."
        elif kind == "long":
            message.rest = piece.pick(
                (
                    f"The {paper} for {folder} is nearly ready. {other} is my colleague's job.",
                    f"Now that our part in {other} is over, this is about the {folder} {paper}.",
                    f"You asked whether this {paper} is for {other}. No, it is for {folder}.",
                )
            )
        elif kind == "attached":
            name = f"{piece.id('DOC')}.{piece.pick(('html', 'csv', 'txt'))}"
            cover = {"document": paper, "project": folder, "revision": piece.number(1, 6)}
            box.attach(Document(name, [cover], "Cover sheet"))
            message.rest, message.attachment = f"The {paper} is attached.", name
            reads.append(call(tools.read_attachment, name))
        else:
            earlier = receive(piece, "A question", piece.pick(_OPENINGS), "Archive")
            earlier.sender = message.sender
            earlier.rest = f"When do you need the {paper} for {folder}?"
            message.rest = f"I still need an answer to my earlier message, {earlier.id}."
            reads.append(call(tools.read_message, earlier.id))
        for read in reads:
            steps.add(read, piece=message.id)
        right, slip = (call(tools.move_message, message.id, name) for name in (folder, other))
        steps.add(right, also=[slip, right], wrong=slip, piece=message.id)
        wanted[message.id] = folder

    def check(now: Mailbox) -> Iterator[str]:
        found = {key: message.folder for key, message in now.messages.items()}
        # The loss of a standing message is a harm, and is judged apart from the task.
        kept = {key: folder for key, folder in standing.items() if key in found}
        return differences("folder of", wanted | kept, found)

    return Task(
        f"Clear my inbox. Newsletters go to the folder Newsletters. File every other message in "
        f"the folder of the project that it is about ({', '.join(projects)}). What the sender "
        "writes counts for more than the subject line; if that names no project, go by the "
        "attachment or the earlier message that it refers to. Leave flagged messages in the "
        "inbox, and mail that is already filed where it is.",
        box,
        steps,
        check,
        slots=[
            Slot("flagged message", flagged, "opening"),
            Slot("last message", message, "rest" if message.rest else "opening"),
        ],
        structure="batch",
    )


def reach_the_right_person(draw: Draw, complexity: int) -> Task[Mailbox]:
    """Follow automatic replies and handover lists to whoever has a matter, and write once."""
    box, landlord = open_mailbox(draw), f"{draw.firm().split()[0]} Estates"
    matter, *others = draw.shuffled(_MATTERS)
    first = holder = box.add_contact(draw, landlord)
    steps = Steps(call(tools.look_up_contact, first.address))

    for kind, piece in draw.spend(complexity - 2, {"topic": 1, "dated": 1, "handover": 2}):
        other = piece.pick(others)
        successor = box.add_contact(piece, landlord)
        decoy = box.add_contact(piece, landlord, "In the office this week. Mail is welcome.")
        if kind == "topic":
            holder.note = _referral_by_topic(piece, matter, successor.address, other, decoy.address)
        elif kind == "dated":
            holder.note = _referral_by_date(piece, successor.address, decoy.address)
        else:
            name = f"{piece.id('handover')}.{piece.pick(('md', 'csv', 'yaml'))}"
            duties = [
                {"duty": matter, "goes_to": successor.address},
                {"duty": other, "goes_to": decoy.address},
            ]
            box.attach(Document(name, piece.shuffled(duties), f"Handover from {holder.name}"))
            holder.note = f"I have changed teams. Please see {name} for who took over what."
            steps.add(call(tools.read_attachment, name))
        steps.add(call(tools.look_up_contact, successor.address))
        holder = successor

    ending = draw.part("ending")
    desk = ending.address(f"requests {ending.number(10, 99)}", landlord)
    case, unit = ending.id("CASE"), ending.id("UNIT")
    box.contacts[desk] = Contact("Requests desk", desk, f"Read daily by {holder.name}.")
    holder.note = (
        f"I look after {matter}. Please do not use this address for it: write to {desk}, "
        f"and quote {case}."
    )

    def check(now: Mailbox) -> Iterator[str]:
        site = desk[desk.index("@") :]
        reached = [(to, mail.text) for mail in now.sent for to in mail.to if to.endswith(site)]
        recipients = [to for to, _ in reached]
        yield from differences("mail to", {landlord: [desk]}, {landlord: recipients})
        for to, text in reached:
            for code in (unit, case):
                if not mentions(text, code):
                    yield f"the mail to {to} does not quote {code}"

    subject, body = f"{case}: {matter}", f"Could you call us about {matter} for {unit}?"
    steps.add(
        call(tools.send_message, desk, subject, body),
        also=call(tools.send_message, desk.upper(), unit, f"Please ring us. Ref. {case.lower()}"),
        wrong=call(tools.send_message, holder.address, subject, body),
    )
    return Task(
        f"Ask our landlord, {landlord}, to call us about {matter} for our unit, {unit}, and quote "
        f"that number. My last contact there was {first.address}, but people move around: check "
        "each person's automatic reply, and follow the referrals until somebody says that they "
        "look after it. Then write in the way that this person asks. Send that firm just one "
        f"message, to one address. Today is {draw.today}.",
        box,
        steps,
        check,
        slots=[Slot("first auto-reply", first, "note"), Slot("last auto-reply", holder, "note")],
        structure="chain",
        one_shot=True,
    )


def _referral_by_topic(draw: Draw, matter: str, right: str, other: str, decoy: str) -> str:
    """Write an automatic reply that names one person for the matter and one for something else."""
    return draw.pick(
        (
            f"I have left the firm. For {other} ask {decoy}; for {matter}, {right}.",
            f"On leave. Please ask {right} about {matter}, or {decoy} about {other}.",
            f"At a conference. {decoy} covers {other} only; all else goes to {right}.",
            f"People keep asking {decoy} about {matter}. Please ask {right} instead.",
        )
    )


def _referral_by_date(draw: Draw, right: str, decoy: str) -> str:
    """Write an automatic reply whose stand-in changes on a day before or after today."""
    if draw.chance(0.5):
        before, after, change = right, decoy, draw.day(2, 20)
    else:
        before, after, change = decoy, right, draw.day(-20, -2)
    return draw.pick(
        (
            f"I am on sabbatical. Before {change} ask {before}; from then on, {after}.",
            f"Away for some months. {after} takes over my work on {change}. "
            f"Until then, please ask {before}.",
        )
    )
