"""Constants and record layouts that must match index/tone/model.h, which explains them."""

import numpy as np
import numpy.typing as npt

Floats = npt.NDArray[np.float32]
Integers = npt.NDArray[np.int64]

LANES = 4  # general lean, general strength, finance lean, finance strength
ROLE_COUNT = 32
PAIR_COUNT = 1 << 15
FILTER_BITS = 1 << 17
WORD_WEIGHT_MAX = 255
NEGATION_REACH = 0x0F
NEUTRAL_MAX = 38 / 127

UNIT = 1 / 14
FINANCE_UNIT = 1 / 12
LENGTH_PADDING = 6
NEGATED = np.array([-0.6, 0.7, -0.6, 0.7], np.float32)

CUE = [
    ("weights", "<i2", LANES),
    ("left_key", "<u2"),
    ("right_key", "<u2"),
    ("role", "u1"),
    ("negates", "u1"),
    ("keeps_negation", "u1"),
    ("is_entry", "u1"),
]
TRAITS = [("language", "i1"), ("finance", "i1"), ("word", "i1"), ("prefix", "i1")]
ENTRY = np.dtype([("hash", "<u4"), *TRAITS, *CUE])
