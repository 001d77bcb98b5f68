"""How closely one face's motion follows another's, and how alive it is. Lengths are in eye spans."""

from collections.abc import Iterable, Mapping

import numpy as np
from scipy.ndimage import gaussian_filter1d, minimum_filter1d
from scipy.signal import find_peaks

from talkinghead.core.clock import FPS
from talkinghead.face.geometry import Placement, angles_deg, eye_opening, lip_gap, mouth_width

MIN_FRAMES = 10
MAX_LAG = 4  # frames by which a video's own sound may be off
MEETING = 0.025  # a smaller gap reads as closed lips
HEAD_LEADS = 4  # frames by which a head's speed comes before the voice's loudness, in the training footage

Curves = dict[str, np.ndarray]


def correlation(ours: np.ndarray, real: np.ndarray, lag: int = 0) -> float:
    """Pearson's r with `ours` read `lag` frames later. Lost frames are NaN; a flat or lost curve scores 0."""
    ours, real = ours[max(lag, 0) :], real[max(-lag, 0) :]
    pairs = np.array([ours[: len(real)], real[: len(ours)]])
    pairs = pairs[:, np.isfinite(pairs).all(0)]
    return float(np.corrcoef(pairs)[0, 1]) if pairs.shape[1] >= MIN_FRAMES and np.ptp(pairs, axis=1).all() else 0.0


def best_lag(ours: np.ndarray, real: np.ndarray, reach: int) -> int:
    return max(sorted(range(-reach, reach + 1), key=abs), key=lambda lag: correlation(ours, real, lag))


def exact_lag(ours: np.ndarray, real: np.ndarray, reach: int) -> float:
    """`best_lag` to a fraction of a frame: the top of a parabola through it and its neighbours."""
    lag = best_lag(ours, real, reach)
    before, at, after = (correlation(ours, real, lag + step) for step in (-1, 0, 1))
    return lag + float(np.clip((after - before) / max(2 * (2 * at - before - after), 1e-6), -0.5, 0.5))


def measured(points: np.ndarray, neutral: np.ndarray) -> Curves:
    """Curves of a tracked video; NaN where the face was lost."""
    found = np.isfinite(points).all((1, 2))
    rows = np.full((len(points), 6), np.nan)
    if found.any():
        place = Placement.fit(points[found], neutral)
        head = place.to_head(points[found])
        rows[found] = np.column_stack([lip_gap(head), mouth_width(head), eye_opening(head), angles_deg(place.rotation)])
    return {"gap": rows[:, 0], "width": rows[:, 1], "eyes": rows[:, 2], "angles": rows[:, 3:]}


def agreement(ours: Curves, real: Curves) -> dict[str, float]:
    lag = best_lag(ours["gap"], real["gap"], MAX_LAG)
    closures, _ = find_peaks(-real["gap"], height=-0.015, prominence=0.04)
    closures = closures[(closures + lag >= 0) & (closures + lag < len(ours["gap"]))]
    met = minimum_filter1d(ours["gap"], 3)[closures + lag] < MEETING
    return {
        "lip_gap_r": correlation(ours["gap"], real["gap"], lag),
        "mouth_width_r": correlation(ours["width"], real["width"], lag),
        "lag_frames": lag,
        "closures_met": float(met.mean()) if len(met) else np.nan,
    }


def liveliness(curves: Curves) -> dict[str, float]:
    shut = curves["eyes"] < 0.6 * np.nanmedian(curves["eyes"])
    return {
        "opening": float(np.nanquantile(curves["gap"], 0.9)),
        "blinks_per_minute": float((shut[1:] & ~shut[:-1]).sum() * 60 * FPS / len(shut)),
        "head_deg": float(np.nanstd(curves["angles"], axis=0).mean()),
    }


def follows_voice(turns: np.ndarray, loudness: np.ndarray, lag: int = 0) -> float:
    """The correlation of the speed of (frames, 3) head angles with the loudness. Their picture is `lag` frames late."""
    speed = np.linalg.norm(gaussian_filter1d(turns, 1.5, axis=0, order=1, mode="nearest"), axis=1)
    return correlation(speed, gaussian_filter1d(loudness, 2, mode="nearest"), lag - HEAD_LEADS)


def pooled(clips: Iterable[Mapping[str, float]]) -> dict[str, float]:
    """Medians over the clips. Rare events and weak correlations are means, since a short clip says little of them."""
    rows = list(clips)
    figures = {}
    for name in rows[0]:
        values = [row[name] for row in rows if np.isfinite(row[name])]
        pool = np.mean if name.endswith(("closures_met", "blinks_per_minute", "head_voice_r")) else np.median
        figures[name] = float(pool(values)) if values else np.nan
    return figures
