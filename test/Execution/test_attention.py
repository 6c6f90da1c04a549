"""The Attention and RotaryEmbedding ops of opset 23: values and gradients."""

import numpy as np
from harness import definitions
from harness.cases import (
    activation,
    check,
    each_case,
    fed,
    fed_floats,
    fed_integers,
    specified,
    weight,
)

PADDING = (np.arange(7) < np.array([[7], [3]])).reshape(2, 1, 1, 7).repeat(5, 2)
ANGLES = np.arange(11)[:, None] * 0.7 ** np.arange(5)


def heads(queries=5, keys=7, q_heads=3, kv_heads=3, size=8, value_size=8):
    return [
        activation(2, q_heads, queries, size),
        activation(2, kv_heads, keys, size),
        activation(2, kv_heads, keys, value_size),
    ]


def attention(operands, **attributes):
    return specified("Attention", operands, definitions.attention, opset=23, **attributes)


def rotary(*operands, **attributes):
    return specified("RotaryEmbedding", list(operands), definitions.rotary, opset=23, **attributes)


def tables(pairs):
    return np.cos(ANGLES[:, :pairs]), np.sin(ANGLES[:, :pairs]), fed_integers(0, 11, 2, 7)


PAST = [weight(2, 2, 4, 8), weight(2, 2, 4, 8)]

ATTENTION = {
    "cross_with_wider_values": attention(heads(19, 37, size=5, value_size=19)),
    "causal_and_long": attention(heads(70, 70, 2, 2), is_causal=1, scale=0.25),
    "causal_with_more_keys_than_queries": attention(heads(), is_causal=1),
    "grouped_query": attention(heads(7, 7, q_heads=6, kv_heads=2), is_causal=1),
    "three_axes": attention(
        [activation(2, 5, 24), activation(2, 7, 12), activation(2, 7, 10)],
        q_num_heads=4,
        kv_num_heads=2,
    ),
    "boolean_mask_and_one_key_head": attention([*heads(kv_heads=1), fed(PADDING)]),
    "trained_mask_for_all_heads": attention([*heads(), weight(5, 7)]),
    "trained_mask_for_each_grouped_head": attention(
        [*heads(q_heads=4, kv_heads=2), weight(1, 4, 5, 7)]
    ),
    "softcap": attention(heads(), softcap=1.5),
    "past_with_mask": attention([*heads(3, 3, 4, 2), fed_floats(3, 7), *PAST], outputs=3),
    "past_shifts_the_causal_mask": attention(
        [*heads(3, 3, 2, 2), None, *PAST], outputs=3, is_causal=1
    ),
}

ROTARY = {
    "halves": rotary(activation(2, 3, 7, 10), *tables(5)),
    "interleaved_and_partial": rotary(
        activation(2, 3, 7, 10), *tables(3), interleaved=1, rotary_embedding_dim=6
    ),
    "three_axes_and_partial": rotary(
        activation(2, 7, 30), *tables(2), num_heads=3, rotary_embedding_dim=4
    ),
    "without_position_ids": rotary(
        activation(2, 3, 7, 10), fed_floats(2, 7, 5), fed_floats(2, 7, 5), interleaved=1
    ),
}


@each_case(ATTENTION)
def test_attention(tuner, case):
    check(tuner, case)


@each_case(ROTARY)
def test_rotary_embedding(tuner, case):
    check(tuner, case)
