"""The table of times as a picture."""

from collections.abc import Sequence
from pathlib import Path

from conformance.bench.speed.table import TIMES


def draw(rows: Sequence[Sequence[str]], path: Path) -> None:
    """One bar for each row that has a rival. It needs the `bench` extra."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    races = [dict(zip(TIMES, row, strict=True)) for row in rows if row[TIMES.index("As fast")]]
    figure = Figure(figsize=(8, 1.2 + 0.22 * len(races)), layout="constrained")
    axes = figure.subplots()
    for rival in sorted({race["Against"] for race in races}):
        ratios = {
            place: float(race["As fast"].removesuffix("×"))
            for place, race in enumerate(races)
            if race["Against"] == rival
        }
        widths = [ratio - 1 for ratio in ratios.values()]
        bars = axes.barh(list(ratios), widths, left=1, label=f"against {rival}")
        axes.bar_label(bars, [f"{ratio:g}×" for ratio in ratios.values()], padding=3)
    labels = [f"{race['Work']}, {race['Link']}" for race in races]
    axes.set_yticks(range(len(races)), [each.replace("`", "") for each in labels])
    axes.axvline(1, color="grey", linewidth=1)
    axes.use_sticky_edges = False
    axes.set(xscale="log", xlabel="Times as fast", xmargin=0.15, ymargin=0.01)
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.tick_params(axis="x", which="minor", labelbottom=False)
    axes.invert_yaxis()
    figure.legend(loc="outside upper right", ncols=2, frameon=False)
    # Text stays text, and the same figures give the same file.
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "deepseed"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
