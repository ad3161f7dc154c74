"""Generated data on which to try the constructions."""

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

from gcnn_engine.base.arrays import Floats

_TOPICS = (
    "planet orbit comet moon telescope galaxy star eclipse rocket gravity sky",
    "rain cloud storm wind thunder frost fog forecast snow breeze wave",
    "ship harbour anchor sail tide captain deck island voyage compass fish",
    "bread butter oven soup garlic recipe flour kitchen salt onion herb",
    "rose seed soil hedge spade blossom orchard weed root lawn bird",
    "violin piano melody chord rhythm choir concert drum opera song night",
)


def two_moons(n_points: int = 400, seed: int = 0) -> Floats:
    """Two noisy half circles that interlock: too large a k or radius bridges them."""
    rng = np.random.default_rng(seed)
    side = np.arange(n_points) % 2 * 2 - 1
    arc = side * (np.exp(1j * np.pi * rng.random(n_points)) - 0.5 - 0.25j)
    return np.asarray(rng.normal(np.column_stack([arc.real, arc.imag]), 0.07))


def topic_texts(n_texts: int = 1200, seed: int = 0) -> list[str]:
    """Random words from one of six topics a text. Each topic shares a word with the next."""
    rng = np.random.default_rng(seed)
    topics = [topic.split() for topic in _TOPICS]
    pools = [[*topic, topics[index - 1][-1]] for index, topic in enumerate(topics)]
    return [" ".join(rng.choice(pools[index % len(pools)], 8)) for index in range(n_texts)]


def hourly_readings(n_days: int = 400, seed: int = 0) -> pd.DataFrame:
    """Two unrelated quantities for each hour of a day. The columns' graph is two clock faces."""
    rng = np.random.default_rng(seed)
    noise = rng.standard_normal((n_days, 2, 24))
    smooth = gaussian_filter1d(noise, 2, mode="wrap") + 0.1 * rng.standard_normal(noise.shape)
    names = [f"{what} {hour}h" for what in ("heat", "noise") for hour in range(24)]
    return pd.DataFrame(smooth.reshape(n_days, -1), columns=names)
