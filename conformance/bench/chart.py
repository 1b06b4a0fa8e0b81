"""The comparison with Tahoe-LAFS as a picture."""

from pathlib import Path


def draw(ratios: dict[str, float], path: Path) -> None:
    """One bar for each kind of work. It needs the `bench` extra."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 3), layout="constrained")
    axes = figure.subplots()
    axes.bar_label(axes.barh(list(ratios), list(ratios.values())), fmt="%.2f×", padding=3)
    axes.axvline(1, color="grey", linewidth=1, zorder=0)
    axes.set(xlabel="Times as fast as Tahoe-LAFS", xmargin=0.12)
    axes.invert_yaxis()
    # Text stays text, and the same figures give the same file.
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "deepseed"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
