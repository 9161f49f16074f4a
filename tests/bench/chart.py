"""Draws the comparison as bars."""

from xml.sax.saxutils import escape

COLORS = ["#0969da", "#8c959f", "#d4a72c", "#bf3989", "#1a7f37"]
LEFT, LONGEST, BAR, TOP = 120, 480, 11, 56


def text(x, y, words, anchor="start"):
    return f'<text x="{x:.0f}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'


def bar(x, y, width, engine_index):
    color = COLORS[engine_index % len(COLORS)]
    return f'<rect x="{x}" y="{y}" width="{width:.0f}" height="{BAR - 1}" fill="{color}"/>'


def draw(rows):
    """`rows` maps each scene to each engine's milliseconds. Returns an SVG document."""
    engines = list(next(iter(rows.values())))
    parts = [text(LEFT, 18, "Milliseconds a step on one thread. Each scene has its own scale.")]
    for index, engine in enumerate(engines):
        parts += [bar(LEFT + 90 * index, 29, BAR, index), text(LEFT + 90 * index + 16, 38, engine)]
    y = TOP
    for scene, times in rows.items():
        parts.append(text(LEFT - 10, y + BAR * len(engines) // 2 + 3, scene, "end"))
        for index, time in enumerate(times.values()):
            width = LONGEST * time / max(times.values())
            parts += [bar(LEFT, y, width, index), text(LEFT + width + 5, y + 9, f"{time:.3g}")]
            y += BAR
        y += BAR
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="660" height="{y}"'
            ' font-family="sans-serif" font-size="11">',
            '<rect width="100%" height="100%" fill="white"/>',
            *parts,
            "</svg>\n",
        ]
    )
