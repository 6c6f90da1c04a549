"""Writes what paddle.jit.save would."""

import json
import struct


def _attribute(value):
    if isinstance(value, list):
        return {"#": "0.a_array", "D": [_attribute(each) for each in value]}
    kinds = {bool: "bool", int: "i64", float: "f32", str: "str"}
    return {"#": f"0.a_{kinds[type(value)]}", "D": value}


class Program:
    """Values are numbers, and 0 is an absent one."""

    def __init__(self):
        self.ops, self.weights = [], {}

    def _result(self, shape, element="f32"):
        tensor = {"#": "0.t_dtensor", "D": [{"#": f"0.t_{element}"}, list(shape), "NCHW", [], 0]}
        return {"%": len(self.ops) + 1, "TT": tensor}

    def parameter(self, name, values, trains=True):
        self.weights[name] = values.astype("f4")
        flags = [1, int(not trains), int(trains)]
        self.ops.append(
            {"#": "p", "A": [0, 1, 1, name], "O": self._result(values.shape), "OA": flags}
        )
        return len(self.ops)

    def op(self, kind, inputs, result, element="f32", **attributes):
        self.ops.append(
            {
                "#": f"1.{kind}",
                "I": [{"%": each} for each in inputs],
                "A": [{"N": name, "AT": _attribute(value)} for name, value in attributes.items()],
                "O": [self._result(result, element)],
            }
        )
        return len(self.ops)

    def integers(self, *values):
        return self.op("full_int_array", [], [len(values)], "i64", value=list(values))

    def real(self, value):
        return self.op("full", [], [1], shape=[1], value=value, dtype="float32")

    def save(self, path):
        program = {"regions": [{"#": "region_0", "blocks": [{"#": "block_0", "ops": self.ops}]}]}
        path.write_text(
            json.dumps({"base_code": {"magic": "pir", "version": 4}, "program": program})
        )
        content = b""
        for _, values in sorted(self.weights.items()):
            described = bytes([8, 5, *(byte for size in values.shape for byte in (16, size))])
            content += struct.pack("<IQIi", 0, 0, 0, len(described)) + described + values.tobytes()
        path.with_suffix(".pdiparams").write_bytes(content)
        return path
