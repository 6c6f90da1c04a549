"""The safetensors format: a header length, a JSON header, then the tensors' bytes."""

import json
import struct

import numpy as np

DTYPES = {
    "F64": "<f8",
    "F32": "<f4",
    "F16": "<f2",
    "I64": "<i8",
    "I32": "<i4",
    "U8": "u1",
    "BOOL": "?",
}
CODES = {np.dtype(dtype): code for code, dtype in DTYPES.items()}


def describe(tensors):
    """The header and the payload that hold `tensors`."""
    header, payload = {}, b""
    for name, values in tensors.items():
        header[name] = {
            "dtype": CODES[values.dtype],
            "shape": list(values.shape),
            "data_offsets": [len(payload), len(payload) + values.nbytes],
        }
        payload += values.tobytes()
    return header, payload


def pack(header, payload):
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    return struct.pack("<Q", len(text)) + text + payload


def encode(tensors):
    return pack(*describe(tensors))


def decode(content):
    start = 8 + struct.unpack_from("<Q", content)[0]
    header = json.loads(content[8:start])
    header.pop("__metadata__", None)
    tensors = {}
    for name, entry in header.items():
        first, last = entry["data_offsets"]
        values = np.frombuffer(content[start + first : start + last], DTYPES[entry["dtype"]])
        tensors[name] = values.reshape(entry["shape"])
    return tensors
