"""From the network's frames to characters, each with its place, its chance and its rival."""

from dataclasses import dataclass, fields, replace
from itertools import pairwise

import numpy as np

from patrec_dask.page import Floats, Integers, Mask, as_characters
from patrec_dask.reader.model import Frames
from patrec_dask.reader.strips import FRAME, GAP

BLANK, SPACE = 0, ord(" ")


@dataclass(frozen=True)
class Characters:
    """The characters of a strip from left to right, without the spaces."""

    frame: Integers
    line: Integers
    starts_word: Mask
    code: Integers
    chance: Floats
    rival: Integers  # BLANK if the next best guess is that nothing is there
    rival_chance: Floats

    def __len__(self) -> int:
        return len(self.frame)

    def __getitem__(self, which: Mask | Integers) -> "Characters":
        return Characters(*(getattr(self, column.name)[which] for column in fields(self)))

    @property
    def x(self) -> Integers:
        return self.frame * FRAME + FRAME // 2

    def with_caution(self, caution: float) -> "Characters":
        """The network is surer than it should be. The odds between the two choices are kept."""
        chance = temper(self.chance, caution)
        rival_chance = self.rival_chance * chance / self.chance.clip(1e-9)
        return replace(self, chance=chance, rival_chance=np.minimum(rival_chance, 1 - chance))

    def texts(self, line_count: int) -> list[str]:
        spelled = np.where(self.starts_word, " ", "") + as_characters(self.code)
        edges = np.searchsorted(self.line, np.arange(line_count + 1)).tolist()
        pieces = spelled.tolist()
        return ["".join(pieces[a:b]).strip() for a, b in pairwise(edges)]


def temper(chances: Floats, caution: float) -> Floats:
    """Divide the log odds of the chances above a half by `caution`. Lower ones are honest."""
    right, wrong = chances ** (1 / caution), (1 - chances).clip(0) ** (1 / caution)
    return np.asarray(np.minimum(chances, right / (right + wrong)))


def decode(frames: Frames, starts: Integers) -> Characters:
    """The likeliest class of each frame, with repeats and blanks dropped."""
    best, second = frames.choices.T
    chance, second_chance = frames.chances.T
    run = np.cumsum(np.diff(best, prepend=-1) != 0) - 1
    by_chance = np.argsort(run - 0.5 * chance, kind="stable")
    peaks = by_chance[np.diff(run[by_chance], prepend=-1) != 0]
    spoken = peaks[best[peaks] != BLANK]
    is_letter = best[spoken] != SPACE
    follows_space = np.append(True, ~is_letter[:-1])[: len(spoken)][is_letter]
    peaks = spoken[is_letter]
    line = np.searchsorted(starts - GAP // 2, peaks * FRAME, side="right") - 1
    starts_word = follows_space | (np.diff(line, prepend=-1) != 0)

    own = chance[peaks].copy()
    # A peak that spills into the next frame is unsure of its place, not of its letter.
    for side in (-1, 1):
        beside = (peaks + side).clip(0, len(best) - 1)
        spills = (second[peaks] == BLANK) & (second[beside] == best[peaks])
        own += spills * second_chance[beside] * (1 - own)
    rival_chance = np.minimum(second_chance[peaks], 1 - own)
    trust = _nothing_missed(frames, spoken, peaks)
    rival = np.where(second[peaks] == SPACE, BLANK, second[peaks])
    return Characters(
        peaks, line, starts_word, best[peaks], own * trust, rival, rival_chance * trust
    )


def _nothing_missed(frames: Frames, spoken: Integers, peaks: Integers) -> Floats:
    """For each peak, the chance that no character or space beside it was passed over."""
    best, second = frames.choices.T
    ghosts = np.flatnonzero((best == BLANK) & (frames.chances[:, 1] > 0.005))
    if not len(peaks):
        return np.zeros(0)
    after = np.searchsorted(spoken, ghosts).clip(0, len(spoken) - 1)
    neighbours = best[spoken[after]], best[spoken[(after - 1).clip(0)]]
    ghosts = ghosts[(second[ghosts] != neighbours[0]) & (second[ghosts] != neighbours[1])]
    closest = np.searchsorted((peaks[1:] + peaks[:-1]) / 2, ghosts)
    return np.exp(np.bincount(closest, np.log1p(-frames.chances[ghosts, 1]), len(peaks)))
