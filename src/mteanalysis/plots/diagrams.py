"""Diagrams of the architecture, drawn narrow enough to read on a phone."""

from markupsafe import escape

from mteanalysis.analysis.detection import CACHE_LINE_BYTES, GRANULE_BYTES, TAG_BITS, TAG_SHIFT
from mteanalysis.plots.theme import GREY, INK, style_of

WIDTH = 360
_PLAIN, _ONE, _OTHER = "#f0f0f0", "#bfe0f5", "#f7e3a8"


class Diagram:
    def __init__(self, height: int) -> None:
        self.height = height
        self._parts: list[str] = []

    def text(
        self, x: float, y: float, words: str, anchor: str = "start", bold: bool = False
    ) -> None:
        weight = "bold" if bold else "normal"
        self._parts.append(
            f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}" font-weight="{weight}">'
            f"{escape(words)}</text>"
        )

    def box(self, x: float, y: float, width: float, words: str = "", fill: str = _PLAIN) -> None:
        self._parts.append(
            f'<rect x="{x:g}" y="{y:g}" width="{width:g}" height="24" '
            f'fill="{fill}" stroke="{GREY}"/>'
        )
        self.text(x + width / 2, y + 16, words, "middle")

    def arrow(
        self, start: tuple[float, float], end: tuple[float, float], colour: str = INK
    ) -> None:
        head = f"head{len(self._parts)}"
        self._parts.append(
            f'<marker id="{head}" viewBox="0 0 6 6" refX="6" refY="3" markerWidth="5" '
            f'markerHeight="5" orient="auto"><path d="M0 0L6 3L0 6z" fill="{colour}"/></marker>'
            f'<path d="M{start[0]:g} {start[1]:g}L{end[0]:g} {end[1]:g}" stroke="{colour}" '
            f'stroke-width="1.5" marker-end="url(#{head})"/>'
        )

    def svg(self) -> bytes:
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {self.height}" '
            f'font-family="DejaVu Sans, sans-serif" font-size="11" fill="{INK}">'
            f"{''.join(self._parts)}</svg>"
        ).encode()


def tag_check() -> Diagram:
    diagram = Diagram(190)
    diagram.text(
        10, 16, f"Pointer: the tag is bits {TAG_SHIFT + TAG_BITS - 1} to {TAG_SHIFT}", bold=True
    )
    diagram.box(10, 24, 30)
    diagram.box(40, 24, 50, "tag 3", _ONE)
    diagram.box(90, 24, 260, "address")
    diagram.arrow((150, 48), (112, 108))
    diagram.text(118, 80, "match: proceeds", "end")
    diagram.arrow((200, 48), (246, 108))
    diagram.text(234, 80, "mismatch: faults")
    for place, (tag, fill) in enumerate([(3, _ONE)] * 3 + [(9, _OTHER)] * 2):
        diagram.box(10 + 68 * place, 110, 68, f"tag {tag}", fill)
        diagram.box(10 + 68 * place, 134, 68, f"{GRANULE_BYTES} bytes")
    diagram.text(112, 176, "the pointer’s own block", "middle", bold=True)
    diagram.text(282, 176, "its neighbour", "middle", bold=True)
    return diagram


def modes() -> Diagram:
    diagram = Diagram(216)
    diagram.text(122, 16, "bad access", "middle", bold=True)
    diagram.text(350, 16, "next kernel entry", "end", bold=True)
    rows = [
        ("sync", "any", True),
        ("asymm", "load", True),
        ("asymm", "store", False),
        ("async", "any", False),
    ]
    for place, (mode, access, stops) in enumerate(rows):
        y, colour = 28 + 46 * place, style_of(mode).colour
        diagram.text(10, y + 16, mode.upper(), bold=True)
        diagram.arrow((62, y + 12), (97, y + 12), colour)
        diagram.box(97, y, 50, access, _OTHER if stops else _PLAIN)
        if stops:
            diagram.text(155, y + 16, "faults here, before any effect")
        else:
            diagram.text(218, y + 6, "takes effect, runs on", "middle")
            diagram.arrow((147, y + 12), (290, y + 12), colour)
            diagram.box(290, y, 60, "faults", _OTHER)
    return diagram


def tag_storage() -> Diagram:
    diagram = Diagram(232)
    diagram.text(10, 16, "Arm’s design: a reserved region", bold=True)
    diagram.box(10, 26, 340, f"cache line: {CACHE_LINE_BYTES} bytes and their tags", _ONE)
    diagram.arrow((140, 84), (140, 50))
    diagram.text(134, 71, "one read", "end")
    diagram.arrow((320, 84), (320, 50))
    diagram.text(314, 71, "a second read", "end")
    diagram.box(10, 84, 280, "memory that software can use")
    diagram.box(290, 84, 60, "tags", _OTHER)

    diagram.text(10, 138, "Ampere’s design: among the ECC bits", bold=True)
    diagram.box(10, 148, 340, f"cache line: {CACHE_LINE_BYTES} bytes and their tags", _ONE)
    diagram.arrow((180, 200), (180, 172))
    diagram.text(174, 190, "one read", "end")
    for place in range(2):
        diagram.box(10 + 170 * place, 200, 96, "data")
        diagram.box(106 + 170 * place, 200, 37, "tags", _OTHER)
        diagram.box(143 + 170 * place, 200, 37, "ECC")
    return diagram
