"""The forecast as an SVG image: what each way of running the experiment costs, and when it has its proof."""

from collections.abc import Iterator, Mapping
from html import escape

import numpy as np

from app.learning.data.arrays import Floats
from app.simulation.forecast import Forecast
from app.wording import duration_text

WIDTH, HEIGHT = 820, 480
LEFT, RIGHT, TOP, BOTTOM = 70, 780, 110, 400
STROKES = ('stroke="#0b6fb8"', 'stroke="#c2570c"', 'stroke="#667085" stroke-dasharray="7 5"')
POINTS = 200


def draw(title: str, forecasts: Mapping[str, Forecast], interarrival: float) -> str:
    cases = len(next(iter(forecasts.values())).on_slower)
    heights = _ticks(max(forecast.on_slower[-1] for forecast in forecasts.values()))
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" role="img"'
        ' font-family="system-ui, sans-serif" font-size="13" fill="#344054">',
        f'<title>{escape(title)}</title><rect width="{WIDTH}" height="{HEIGHT}" fill="#fff"/>',
        f'<text x="24" y="34" font-size="18" font-weight="600" fill="#101828">{escape(title)}</text>',
        _text(24, 56, "Cases sent to the slower variant so far. A dot marks when the winner is typically proven."),
        *_axes(cases, heights, interarrival),
    ]
    for place, ((name, forecast), stroke) in enumerate(zip(forecasts.items(), STROKES, strict=False)):
        x = np.linspace(LEFT, RIGHT, cases + 1)
        y = np.interp(np.append(0, forecast.on_slower), heights[[0, -1]], [BOTTOM, TOP])
        shown = np.linspace(0, cases, POINTS).astype(int)
        points = " ".join(f"{across:.1f},{down:.1f}" for across, down in zip(x[shown], y[shown], strict=True))
        parts.append(f'<polyline points="{points}" fill="none" stroke-width="2.5" {stroke}/>')
        if (proven := typical(forecast.proven_after)) <= cases:
            centre = f'cx="{x[int(proven)]:.1f}" cy="{y[int(proven)]:.1f}"'
            parts.append(f'<circle {centre} r="5" fill="#fff" stroke-width="2.5" {stroke.split()[0]}/>')
        legend = LEFT + 220 * place
        parts += [f'<path d="M{legend} 82h31" stroke-width="2.5" {stroke}/>', _text(legend + 38, 86, name)]
    return "\n".join([*parts, "</svg>\n"])


def typical(cases: Floats, share: float = 0.5) -> float:
    """The number of cases that was enough for this share of the runs."""
    return float(np.quantile(cases, share, method="inverted_cdf"))


def _axes(cases: int, heights: Floats, interarrival: float) -> Iterator[str]:
    for height, y in zip(heights, np.linspace(BOTTOM, TOP, len(heights)), strict=True):
        yield f'<path d="M{LEFT} {y:.1f}H{RIGHT}" stroke="#e4e7ec"/>'
        yield _text(LEFT - 8, y + 4, f"{height:,.0f}", "end")
    for count in _ticks(cases):
        if count <= cases:
            x = LEFT + (RIGHT - LEFT) * count / cases
            yield _text(x, BOTTOM + 20, f"{count:,.0f}", "middle")
            yield _text(x, BOTTOM + 38, duration_text(count * interarrival) if count else "", "middle")
    yield _text((LEFT + RIGHT) / 2, BOTTOM + 64, "Cases started, and time since the first", "middle")


def _ticks(highest: float) -> Floats:
    """Up to six round steps from 0 that cover `highest`."""
    steps = np.outer(10.0 ** np.arange(10), [1, 2, 5]).ravel()
    step = steps[6 * steps >= highest][0]
    return np.arange(0, max(highest, 1) + step, step, dtype=np.float64)


def _text(x: float, y: float, text: str, anchor: str = "start") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(text)}</text>'
