"""ONNX operators in NumPy. Keywords and defaults are those of the operators' attributes."""

import itertools
import math

import numpy as np

erf = np.vectorize(math.erf)


def sigmoid(x):
    return (1 + np.tanh(x / 2)) / 2


def gelu(x, approximate="none"):
    if approximate == "tanh":
        return x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))
    return x / 2 * (1 + erf(x / math.sqrt(2)))


def log_softmax(x, axis=-1):
    shifted = x - x.max(axis, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis, keepdims=True))


def softmax(x, axis=-1):
    return np.exp(log_softmax(x, axis))


def rms_norm(x, scale, axis=-1, epsilon=1e-5):
    axes = tuple(range(axis % x.ndim, x.ndim))
    return x / np.sqrt((x * x).mean(axes, keepdims=True) + epsilon) * scale


def layer_norm(x, scale, bias=0.0, axis=-1, epsilon=1e-5):
    axes = tuple(range(axis % x.ndim, x.ndim))
    return rms_norm(x - x.mean(axes, keepdims=True), scale, axis, epsilon) + bias


def batch_norm(x, scale, bias, mean, variance, epsilon=1e-5):
    normalized = (np.moveaxis(x, 1, -1) - mean) / np.sqrt(variance + epsilon)
    return np.moveaxis(normalized * scale + bias, -1, 1)


def batch_statistics(x):
    axes = (0, *range(2, x.ndim))
    return x.mean(axes), x.var(axes)


def gemm(a, b, c=0.0, alpha=1.0, beta=1.0, **transposes):
    a = a.T if transposes.get("transA") else a
    b = b.T if transposes.get("transB") else b
    return alpha * a @ b + beta * c


def _taps(x, kernel, fill, strides=None, dilations=None, pads=None, auto_pad="", ceil_mode=0):
    """For each position in the kernel, the elements that it meets: [N, C, *output, position]."""
    rank = len(kernel)
    strides, dilations = strides or [1] * rank, dilations or [1] * rank
    pads = pads or [0] * 2 * rank
    padding, windows = [(0, 0), (0, 0)], []
    for axis, size in enumerate(x.shape[2:]):
        stride, reach = strides[axis], (kernel[axis] - 1) * dilations[axis] + 1
        before, after = pads[axis], pads[rank + axis]
        if auto_pad.startswith("SAME"):
            total = max((math.ceil(size / stride) - 1) * stride + reach - size, 0)
            before = total // 2 if auto_pad == "SAME_UPPER" else total - total // 2
            after = total - before
        rounded = math.ceil if ceil_mode else math.floor
        count = rounded((before + size + after - reach) / stride) + 1
        if ceil_mode and (count - 1) * stride >= before + size:
            count -= 1
        padding.append((before, after + stride))
        starts = range(0, reach, dilations[axis])
        windows.append([slice(at, at + (count - 1) * stride + 1, stride) for at in starts])
    padded = np.pad(x, padding, constant_values=fill)
    return np.stack([padded[(..., *window)] for window in itertools.product(*windows)], -1)


def conv(x, w, bias=None, group=1, kernel_shape=None, **geometry):
    taps = _taps(x, kernel_shape or w.shape[2:], 0.0, **geometry)
    rows, _, *space, positions = taps.shape
    taps = taps.reshape(rows, group, w.shape[1], -1, positions)
    filters = w.reshape(group, -1, w.shape[1], positions)
    y = np.einsum("ngcsk,gfck->ngfs", taps, filters).reshape(rows, len(w), *space)
    return y if bias is None else y + bias.reshape(-1, *[1] * len(space))


def max_pool(x, kernel_shape, **geometry):
    return _taps(x, kernel_shape, -np.inf, **geometry).max(-1)


def cumsum(x, axis, exclusive=0, reverse=0):
    if reverse:
        return np.flip(cumsum(np.flip(x, axis), axis, exclusive), axis)
    return np.cumsum(x, axis) - exclusive * x


def gather_nd(x, indices, batch_dims=0):
    if batch_dims:
        pairs = zip(x, indices, strict=True)
        return np.stack([gather_nd(part, where, batch_dims - 1) for part, where in pairs])
    return x[tuple(np.moveaxis(indices, -1, 0))]


def gather_elements(x, indices, axis=0):
    where = list(np.indices(indices.shape))
    where[axis] = indices
    return x[tuple(where)]


def _split_heads(x, heads):
    return x.reshape(*x.shape[:2], heads, -1).swapaxes(1, 2)


def _join_heads(x):
    return x.swapaxes(1, 2).reshape(len(x), x.shape[2], -1)


def attention(q, k, v, mask=None, past_key=None, past_value=None, **attributes):
    three_axes = q.ndim == 3
    if three_axes:
        q = _split_heads(q, attributes["q_num_heads"])
        k, v = (_split_heads(each, attributes["kv_num_heads"]) for each in (k, v))
    past = 0
    if past_key is not None:
        past = past_key.shape[2]
        k, v = np.concatenate([past_key, k], 2), np.concatenate([past_value, v], 2)
    present = [k, v]
    k, v = (np.repeat(each, q.shape[1] // each.shape[1], 1) for each in (k, v))
    scores = q @ k.swapaxes(2, 3) * attributes.get("scale", q.shape[3] ** -0.5)
    if cap := attributes.get("softcap"):
        scores = cap * np.tanh(scores / cap)
    if mask is not None:
        scores = np.where(mask, scores, -np.inf) if mask.dtype == bool else scores + mask
    if attributes.get("is_causal"):
        scores = np.where(np.tri(*scores.shape[2:], past, dtype=bool), scores, -np.inf)
    y = softmax(scores) @ v
    y = _join_heads(y) if three_axes else y
    return [y, *present] if past else y


def rotary(x, cos, sin, positions=None, interleaved=0, rotary_embedding_dim=0, num_heads=0):
    y = (_split_heads(x, num_heads) if x.ndim == 3 else x).copy()
    if positions is not None:
        cos, sin = cos[positions], sin[positions]
    width = rotary_embedding_dim or y.shape[3]
    real = np.s_[..., 0:width:2] if interleaved else np.s_[..., : width // 2]
    imaginary = np.s_[..., 1:width:2] if interleaved else np.s_[..., width // 2 : width]
    turned = (y[real] + 1j * y[imaginary]) * (cos + 1j * sin)[:, None]
    y[real], y[imaginary] = turned.real, turned.imag
    return _join_heads(y) if x.ndim == 3 else y


def cross_entropy(scores, labels, weights=None, reduction="mean", ignore_index=None):
    """SoftmaxCrossEntropyLoss, whose classes are on axis 1."""
    counted = labels != ignore_index
    classes = np.where(counted, labels, 0)
    shares = counted * (1.0 if weights is None else np.asarray(weights)[classes])
    losses = -shares * np.take_along_axis(log_softmax(scores, 1), classes[:, None], 1)[:, 0]
    if reduction == "none":
        return losses
    return losses.sum() / (shares.sum() if reduction == "mean" else 1)
