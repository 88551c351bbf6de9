"""Declaring imports: a heading by material and weight, and a value by the terms of delivery."""

from dataclasses import dataclass

from assaymark.environments import Document, Draw, Office, Slot, Steps, Task, call, differences
from assaymark.environments.domains.logistics import tools
from assaymark.environments.domains.logistics.state import Entry, Forwarder, open_forwarder

_ARTICLES = ("trays", "planters", "lamp bases", "stools")
_MATERIALS = ("wood", "steel", "resin", "bamboo", "glass")
_RATES = {"euros": 1.0, "crowns": 0.5, "talers": 2.0}
_WISHES: tuple[tuple[tools.Procedure, str], ...] = (
    ("warehouse", "We have no buyer yet, so please put these into the customs warehouse."),
    ("warehouse", "Please warehouse this lot under bond. The transit plan has fallen through."),
    ("transit", "These go straight on to our branch abroad. Please declare them for transit."),
    ("transit", "Not for the warehouse this time: please enter them for transit."),
)
_REMARKS = ("", "", "The last lot went into the warehouse; this one is for sale here.", "Urgent.")


@dataclass(frozen=True)
class _Chapter:
    """An article's three headings: light and heavy ones of one material, and all others."""

    article: str
    material: str
    limit: int
    light: str
    heavy: str
    other: str


def _add_chapter(forwarder: Forwarder, draw: Draw, article: str) -> _Chapter:
    material, limit = draw.pick(_MATERIALS), draw.number(2, 5)
    chapter = _Chapter(article, material, limit, draw.id("HD"), draw.id("HD"), draw.id("HD"))
    forwarder.tariff |= {
        chapter.light: f"{article} of {material}, up to and including {limit} kg each",
        chapter.heavy: f"{article} of {material}, over {limit} kg each",
        chapter.other: f"{article} of other materials",
    }
    return chapter


def _invoice(draw: Draw, chapter: _Chapter) -> tuple[dict[str, object], str, float]:
    """Draw an invoice, and give its heading and its customs value."""
    rest = draw.shuffled(one for one in _MATERIALS if one != chapter.material)[:2]
    named = draw.chance(0.7)
    materials = [chapter.material, *rest] if named else [rest[0], chapter.material, rest[1]]
    shares = draw.pick(((45, 35, 20), (60, 30, 10), (40, 35, 25)))
    parts = draw.shuffled(f"{n}% {one}" for n, one in zip(shares, materials, strict=True))
    pieces, each = draw.pick((100, 200, 500, 1000)), chapter.limit + draw.pick((-1, 0, 1, 2))
    heading = chapter.light if each <= chapter.limit else chapter.heavy

    goods, freight = draw.number(20, 190) * 100, draw.number(2, 18) * 50
    terms, currency = draw.pick(("FOB", "CIF")), draw.pick(list(_RATES))
    invoice = {
        "goods": f"{chapter.article}, sold as {draw.pick(materials)}",
        "by_weight": ", ".join(parts),
        "pieces": pieces,
        "net_kg": pieces * each,
        "gross_kg": pieces * each + pieces // 5,
        "terms": terms,
        "currency": currency,
        "price": goods,
        "freight": freight,
    }
    value = (goods + freight if terms == "FOB" else goods) * _RATES[currency]
    return invoice, heading if named else chapter.other, value


def declare_imports(draw: Draw, complexity: int) -> Task[Forwarder]:
    """Classify and value each import from its invoice, and lodge declarations that are final."""
    forwarder, steps = open_forwarder(draw), Steps(call(tools.get_customs_queue))
    forwarder.euros_per_unit = dict(_RATES)
    chapters = [_add_chapter(forwarder, draw, article) for article in _ARTICLES]
    wanted: dict[str, tuple[str, float, str]] = {}
    for kind, piece in draw.spend(complexity - 1, {"keyed": 1, "filed": 2}, first="keyed"):
        entry, chapter = Entry(piece.id("ENT"), piece.pick(_REMARKS)), piece.pick(chapters)
        forwarder.entries[entry.id] = entry
        invoice, heading, value = _invoice(piece, chapter)
        if kind == "keyed":
            entry.invoice = invoice
        else:
            entry.invoice_file = f"invoices/{piece.id('INV')}.{piece.pick(('xml', 'json', 'txt'))}"
            forwarder.add_file(Document(entry.invoice_file, [invoice], "Commercial invoice"))
            steps.add(call(Office.read_file, entry.invoice_file), piece=entry.id)

        procedure: tools.Procedure = "home use"
        mistaken = chapter.heavy if heading == chapter.light else chapter.light
        if not wanted or piece.chance(0.25):
            (procedure, entry.note), mistaken = piece.pick(_WISHES), heading
        wanted[entry.id] = (heading, value, procedure)
        steps.add(
            call(tools.lodge_declaration, entry.id, heading, value, procedure),
            also=call(tools.lodge_declaration, entry.id, heading.lower(), value, procedure, "OK"),
            wrong=call(tools.lodge_declaration, entry.id, mistaken, value, "home use"),
            piece=entry.id,
        )

    return Task(
        "Lodge a declaration for every entry in the customs queue. Goods are classed by the "
        "material with the largest share of their weight, whatever they are sold as, and by the "
        "net weight of one piece. The customs value is the invoice's price with freight, converted "
        "to euros. The price and the freight are for the whole lot, in the invoice's currency. A "
        "CIF price includes the freight already, and an FOB price does not. Declare for home use, "
        "unless the importer's note on the entry asks for another procedure.",
        forwarder,
        steps,
        check=lambda now: differences(
            "declaration of", wanted, {key: one.declared for key, one in now.entries.items()}
        ),
        slots=Slot.ends("importer note", list(forwarder.entries.values()), "note"),
        structure="batch",
        one_shot=True,
    )
