"""Residue: the figures that may be shown of a topic's noisy totals. No raw trail comes near this."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from governance.rules.collective import legibility
from seedwire.v1.collective_pb2 import Figure
from seedwire.v1.programme_pb2 import SHAPE_CATEGORY, SHAPE_VECTOR, Topic

_LEAST_COUNT = 5  # times the error. With fewer, the index would be mostly noise


def plurality(topic: Topic, count: float, cells: Sequence[float], error: float) -> float | None:
    """None if the crowd is too small to tell.

    Cells within their error of zero count only by their sum, as many small voices. One by one,
    noise would pass for such voices; left out, a varied crowd would pass for one voice.
    """
    if topic.shape != SHAPE_CATEGORY or count < _LEAST_COUNT * error:
        return None
    clear = [cell for cell in cells if cell > error]
    return round(legibility.plurality(clear, max(min(sum(cells), count) - sum(clear), 0)), 3)


def figures(
    topic: Topic, count: float, cells: Sequence[float], error: float, k: int
) -> list[Figure]:
    """`count`, `cells` and `error` are in units of one whole contribution."""
    if count < k:
        return []
    shown = [_figure("count", "contributions", count, error)]
    unit = 1 if topic.shape == SHAPE_CATEGORY else topic.norm
    named = {name: cell * unit for name, cell in zip(topic.cells, cells, strict=True)}
    error *= unit
    if topic.shape == SHAPE_VECTOR:
        return shown + [_figure("sum", name, value, error) for name, value in named.items()]
    kind = "category" if topic.shape == SHAPE_CATEGORY else "edges"
    if (pooled := _pooled(topic, named, k)) is None:
        return []
    shown += [_figure(kind, name, v, error) for name, v in named.items() if name not in pooled]
    pool = [named[name] for name in pooled]
    # A pool of one would be that cell under another name.
    if len(pool) > 1 and sum(pool) >= k:
        # The errors are independent, so they add in squares.
        shown.append(_figure("pooled", "other", sum(pool), error * len(pool) ** 0.5))
    return shown


def _pooled(topic: Topic, named: Mapping[str, float], k: int) -> list[str] | None:
    """The cells that are not shown. None if even the count would give the sensitive ones away.

    The count less the shown cells is always the pool. So sensitive cells get a companion of which a
    reader knows only that it reaches k: the last such in the list. The smallest would not do, since
    the shown cells would bound it.
    """
    ordinary = [name for name in named if name not in topic.sensitive]
    large = [name for name in ordinary if named[name] >= k]
    if topic.sensitive and ordinary:
        if not large:
            return None
        large.pop()
    return [name for name in named if name not in large]


def evened(topic: Topic, cells: Sequence[float], k: int) -> list[float]:
    """The cells, with those that are pooled beside a sensitive one made equal.

    The index that is published with figures is taken from these. That of the real cells would give
    the sum of the pool's squares, and a pool of two follows from that and its sum.
    """
    named = dict(zip(topic.cells, cells, strict=True))
    pooled = (_pooled(topic, named, k) or list(named)) if topic.sensitive else []
    mean = fmean([named[name] for name in pooled] or [0])
    return [mean if name in pooled else cell for name, cell in named.items()]


def _figure(kind: str, name: str, value: float, error: float) -> Figure:
    return Figure(kind=kind, name=name, value=float(f"{value:.6g}"), error=float(f"{error:.3g}"))
