"""The parts from which fictional names are drawn."""


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


GIVEN_NAMES = _words("""
    Ada Aiko Amara Anders Anika Arjun Beatriz Bilal Bruno Camille Carmen Chidi Clara Dalia Daniel
    Dario Elena Elias Emeka Esme Farah Felix Freya Gabriel Grace Hana Hassan Hugo Ines Imran Iris
    Ivan Jamal Joanna Jonas Kavya Keiko Kofi Lars Layla Leon Lucia Malik Marta Mateo Mei Nadia Niall
    Noor Olga Omar Oscar Paulo Priya Rafael Rosa Ruth Samir Sofia Tariq Tessa Tomas Uma Vera Yara
""")
FAMILY_NAMES = _words("""
    Abara Almeida Baptiste Bergstrom Bianchi Brandt Castillo Chaudhry Costa Delgado Doyle Dubois
    Eriksen Farouk Ferreira Fischer Gallagher Haddad Hayashi Holm Ibarra Iyer Jansen Kamara Keller
    Kowalski Lindqvist Lopez Maier Mbeki Mehta Moreau Nakamura Navarro Novak Nwosu Okafor Olsen
    Osei Park Petrov Quinn Rahman Reyes Romano Salazar Santos Sato Schneider Silva Sorensen Tanaka
    Thorne Toure Varga Vega Walsh Weber Whitlock Yilmaz Zhang Zielinski
""")
FIRM_STARTS = _words("""
    Alder Amber Ash Beacon Birch Bracken Cedar Cinder Clover Copper Crane Elm Ember Fern Flint Gale
    Granite Harbor Hazel Heron Iron Juniper Kestrel Lark Linden Maple Marsh Moss Oak Otter Pine
    Quarry Raven Reed Rowan Sage Slate Thistle Willow Wren
""")
FIRM_ENDS = _words("bank bridge brook combe croft dale field ford gate haven mere point stead wick")
TRADES = _words("""
    Analytics Catering Components Consulting Electrical Engineering Foods Freight Instruments Labs
    Logistics Media Packaging Plastics Print Software Supplies Systems Textiles Tooling
""")
