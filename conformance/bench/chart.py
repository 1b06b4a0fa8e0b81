"""The comparison with Tahoe-LAFS as a picture."""

import math
from collections.abc import Sequence
from html import escape

_LEFT, _TOP, _ROW, _WIDTH = 170, 44, 30, 460


def bars(rows: Sequence[tuple[str, float, float]]) -> str:
    """SVG, from each row's name, its ratio and its target."""
    most = math.ceil(max(max(ratio, target) for _, ratio, target in rows))
    bottom, unit = _TOP + _ROW * len(rows), _WIDTH / most
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_LEFT + _WIDTH + 70} {bottom + 30}"'
        ' font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{_LEFT}" y="22">Times as fast as Tahoe-LAFS. A black mark is the target.</text>',
    ]
    for step in range(most + 1):
        x = f"{_LEFT + step * unit:.0f}"
        parts += [
            f'<path d="M{x} {_TOP - 6}V{bottom}" stroke="#ddd"/>',
            f'<text x="{x}" y="{bottom + 18}" text-anchor="middle">{step}×</text>',
        ]
    for number, (name, ratio, target) in enumerate(rows):
        y, colour = _TOP + number * _ROW, "#2b7a5b" if ratio >= target else "#d08a2e"
        parts += [
            f'<text x="{_LEFT - 10}" y="{y + 14}" text-anchor="end">{escape(name)}</text>',
            f'<rect x="{_LEFT}" y="{y}" width="{ratio * unit:.0f}" height="18" fill="{colour}"/>',
            f'<path d="M{_LEFT + target * unit:.0f} {y - 3}v24" stroke="black" stroke-width="2"/>',
            f'<text x="{_LEFT + _WIDTH + 14}" y="{y + 14}">{ratio:.2f}×</text>',
        ]
    return "\n".join([*parts, "</svg>\n"])
