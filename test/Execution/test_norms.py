"""Layer, RMS and batch normalization: values and gradients."""

from harness import definitions
from harness.cases import Case, activation, check, each_case, specified, statistic, weight


def layer_norm(*operands, **attributes):
    return specified("LayerNormalization", list(operands), definitions.layer_norm, 17, **attributes)


def rms_norm(*operands, **attributes):
    return specified("RMSNormalization", list(operands), definitions.rms_norm, 23, **attributes)


def batch_norm_operands(*shape):
    channels = shape[1]
    statistics = [statistic(channels), statistic(channels, within=(0.5, 2))]
    return [activation(*shape), weight(channels), weight(channels), *statistics]


def with_batch_statistics(x, scale, bias, *_running):
    return definitions.batch_norm(x, scale, bias, *definitions.batch_statistics(x))


def in_training_mode(g, *operands):
    return g.BatchNormalization(*operands, training_mode=1, outputs=3)[0]


def with_computed_statistics(g, x, scale, bias):
    mean = g.ReduceMean(x, [0, 2, 3])
    centered = g.Sub(x, mean)
    variance = g.ReduceMean(g.Mul(centered, centered), [0, 2, 3], keepdims=0)
    return g.BatchNormalization(x, scale, bias, g.Squeeze(mean), variance)


def with_mean_square_for_variance(g, x, scale, bias):
    mean = g.ReduceMean(x, [0, 2, 3], keepdims=0)
    mean_square = g.ReduceMean(g.Mul(x, x), [0, 2, 3], keepdims=0)
    return g.BatchNormalization(x, scale, bias, mean, mean_square)


ROW_NORMS = {
    "layer": layer_norm(activation(2, 3, 70), weight(70), weight(70)),
    "layer_without_bias": layer_norm(activation(5, 37), weight(37), epsilon=0.25),
    "layer_over_two_axes": layer_norm(activation(3, 5, 19), weight(5, 19), weight(5, 19), axis=1),
    "layer_far_from_zero": layer_norm(activation(5, 37, within=(28, 32)), weight(37), weight(37)),
    "rms": rms_norm(activation(2, 3, 70), weight(70)),
    "rms_over_two_axes": rms_norm(activation(3, 5, 19), weight(5, 19), axis=-2, epsilon=0.25),
}

BATCH_NORMS = {
    "inference": specified(
        "BatchNormalization",
        batch_norm_operands(2, 5, 3, 7),
        definitions.batch_norm,
        opset=13,
        epsilon=0.125,
    ),
    "training": Case(batch_norm_operands(3, 5, 3, 7), in_training_mode, with_batch_statistics, 15),
    "training_on_a_matrix": Case(
        batch_norm_operands(7, 19), in_training_mode, with_batch_statistics
    ),
    "statistics_from_reduce_mean": Case(
        batch_norm_operands(3, 5, 3, 7)[:3], with_computed_statistics, with_batch_statistics
    ),
    "statistics_that_are_not_the_variance": Case(
        [activation(3, 5, 3, 7, within=(0, 2)), weight(5), weight(5)],
        with_mean_square_for_variance,
        lambda x, scale, bias: definitions.batch_norm(
            x, scale, bias, x.mean((0, 2, 3)), (x * x).mean((0, 2, 3))
        ),
    ),
}


@each_case(ROW_NORMS)
def test_row_norm(tuner, case):
    check(tuner, case)


@each_case(BATCH_NORMS)
def test_batch_norm(tuner, case):
    check(tuner, case)
