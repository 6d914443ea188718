"""The tables and goals that are analysed."""

import random
from dataclasses import dataclass

ROWS = 400


@dataclass(frozen=True)
class Case:
    name: str
    table: bytes
    goal: str
    uses_model: bool


def members() -> bytes:
    """Members who visit often tend to renew."""
    chance, lines = random.Random(1), ["visits,plan,renewed"]
    for _ in range(ROWS):
        visits, plan = chance.randrange(40), chance.choice(["basic", "plus"])
        lines.append(f"{visits},{plan},{'yes' if chance.random() * 50 < visits + 5 else 'no'}")
    return "\n".join(lines).encode()


def flats() -> bytes:
    """Rent follows area and district. Some areas are missing."""
    chance, lines = random.Random(2), ["area,district,floor,rent"]
    for _ in range(ROWS):
        area, (district, premium) = chance.randrange(25, 120), chance.choice([("north", 0), ("centre", 250)])
        rent = round(300 + 9 * area + premium + chance.gauss(0, 80))
        lines.append(f"{area if chance.random() > 0.05 else ''},{district},{chance.randrange(8)},{rent}")
    return "\n".join(lines).encode()


CASES = (
    Case("members, with the model", members(), "Which members renewed, and why?", uses_model=True),
    Case("flats", flats(), "What predicts rent?", uses_model=False),
    Case("flats, with the model", flats(), "What predicts rent?", uses_model=True),
    Case("members", members(), "Which members renewed, and why?", uses_model=False),
)
