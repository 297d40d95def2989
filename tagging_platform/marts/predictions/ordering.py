"""Sorts rows by several keys, in a fraction of the time and memory that Polars or lexsort needs."""

import numpy as np

from tagging_platform.marts.predictions.catalogue import Floats, Integers

# A float holds every whole number up to here, with room to spare.
_MOST_STEPS = 2**48


def sorting_order(groups: Integers, values: Floats | Integers, *others: np.ndarray) -> Integers:
    """The rows in order of `groups`, which count from 0, then `values`, `others` and position."""
    if not len(groups):
        return np.empty(0, int)
    # Plain integers sort fastest. Each holds a row's group, its value roughly, and its position.
    position_bits = len(groups).bit_length()
    steps = min(2 ** (63 - position_bits) // (int(groups.max()) + 1), _MOST_STEPS)
    offsets = np.subtract(values, values.min(), dtype=float)
    offsets *= (steps - 1) / (offsets.max() or 1)
    packed = offsets.astype(np.int64)
    packed += np.multiply(groups, steps, dtype=np.int64)
    packed <<= position_bits
    packed += np.arange(len(groups))
    packed.sort()
    order = packed & (2**position_bits - 1)

    # That leaves few ties for the slow sort.
    packed >>= position_bits
    is_level = np.r_[False, packed[1:] == packed[:-1], False]
    places = np.flatnonzero(is_level[:-1] | is_level[1:])
    tied = order[places]
    order[places] = tied[np.lexsort([key[tied] for key in (*others[::-1], values, groups)])]
    return np.asarray(order)
