"""For HMMER: the profile of an invented protein family, and sequences of which a few belong."""

import re
from random import Random

from mteanalysis.collect.suite.cases import Case

_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
_FAMILY = "".join(Random(1).choices(_ACIDS, k=300))
# Scores are thousandths of a bit. A match is the family's own acid in half of the cases.
_OWN, _OTHER = 3322, -926
_STEPS = "-29 -6644 -6644 -1000 -1000 -1000 -1000"


def profile() -> bytes:
    """In HMMER 2's text format: for each node, a line of matches, of inserts and of steps."""
    even = " ".join("0" * len(_ACIDS))
    lines = [
        *("HMMER2.0", "NAME  family", f"LENG  {len(_FAMILY)}", "ALPH  Amino"),
        *("XT    -8455 -4 -1000 -1000 -8455 -4 -8455 -4", "NULT  -4 -8455", f"NULE  {even}"),
        *(f"HMM   {' '.join(_ACIDS)}", "m->m m->i m->d i->m i->i d->m d->d b->m m->e"),
        "-14 * -6644",
    ]
    for node, own in enumerate(_FAMILY, start=1):
        lines.append(f"{node} {' '.join(str(_OWN if a == own else _OTHER) for a in _ACIDS)}")
        if node < len(_FAMILY):
            lines += [f"- {even}", f"- {_STEPS} {-14 if node == 1 else '*'} *"]
    lines += [f"- {' '.join('*' * len(_ACIDS))}", "- * * * * * * * * 0", "//\n"]
    return "\n".join(lines).encode()


def sequences(chance: Random, scale: int) -> Case:
    parts, members = [], set()
    for number in range(100 * scale):
        acids = chance.choices(_ACIDS, k=chance.randint(350, 550))
        if number % 25 == 0:
            members.add(f"protein{number}".encode())
            for place, own in enumerate(_FAMILY, start=20):
                acids[place] = own if chance.random() < 0.6 else acids[place]
        parts.append(f">protein{number}\n{''.join(acids)}\n")
    return Case(
        "".join(parts).encode(), lambda out: set(re.findall(rb"protein\d+", out)) == members
    )
