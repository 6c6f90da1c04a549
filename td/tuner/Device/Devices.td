// The built-in devices. Each becomes one line in the format of users' files,
// which docs/devices.md describes together with the sources of the figures.

#ifndef TUNER_DEVICE_DEVICES_TD
#define TUNER_DEVICE_DEVICES_TD

include "llvm/TableGen/SearchableTable.td"

class Scalar<string key, string value> {
  string text = !if(!empty(value), "", ", " # key # ": '" # value # "'");
}

class Names<string key, list<string> values> {
  string text =
    !if(!empty(values), "", ", " # key # ": [" # !interleave(values, ", ") # "]");
}

// What a device can do in one 16-bit type. `rate` is that of dense contractions.
class Support<string rate, list<string> ops = ["all"],
              list<string> forwardOps = []> {
  string Rate = rate;
  list<string> Ops = ops;
  list<string> ForwardOps = forwardOps;
}
defvar Unsupported = Support<"", []>;

class SupportFields<string type, Support support> {
  string text = !strconcat(
    Scalar<type # "_rate", support.Rate>.text,
    Names<type # "_ops", support.Ops>.text,
    Names<type # "_forward_ops", support.ForwardOps>.text);
}

// A figure that is not known is empty.
class Device<string name, string description> {
  string Name = name;
  string Description = description;
  string Memory = "";
  string MemoryBandwidth = "";
  string LinkBandwidth = "";
  string LinkOverlap = "";
  string NodeSize = "8";
  string NetworkBandwidth = "";
  string BestShare = "";
  string F32Rate = "";
  Support FP16 = Unsupported;
  Support BF16 = Unsupported;
  list<string> Unverified = [];

  string Text = !strconcat(
    "{name: ", name, Scalar<"description", Description>.text,
    Scalar<"memory", Memory>.text,
    Scalar<"memory_bandwidth", MemoryBandwidth>.text,
    Scalar<"link_bandwidth", LinkBandwidth>.text,
    Scalar<"link_overlap", LinkOverlap>.text,
    Scalar<"node_size", NodeSize>.text,
    Scalar<"network_bandwidth", NetworkBandwidth>.text,
    Scalar<"best_share", BestShare>.text,
    Scalar<"f32_rate", F32Rate>.text,
    SupportFields<"fp16", FP16>.text, SupportFields<"bf16", BF16>.text,
    Names<"unverified", Unverified>.text, "}");
}

def BuiltinDevices : GenericTable {
  let FilterClass = "Device";
  let CppTypeName = "BuiltinDevice";
  let Fields = ["Name", "Text"];
}

def : Device<"cpu", "An x86-64 core with AVX-512 and bf16"> {
  let MemoryBandwidth = "20 GB/s";
  let LinkBandwidth = "2 GB/s";
  // The core itself copies and adds.
  let LinkOverlap = "0.1";
  let NodeSize = "";
  let F32Rate = "100 GFLOP/s";
  let BF16 = Support<"200 GFLOP/s">;
  let Unverified = ["memory_bandwidth", "link_bandwidth", "f32_rate", "bf16_rate"];
}

//===----------------------------------------------------------------------===//
// NVIDIA
//===----------------------------------------------------------------------===//

foreach size = ["16", "32"] in
def : Device<!if(!eq(size, "32"), "v100", "v100-16gb"), "NVIDIA V100 SXM"> {
  let Memory = !if(!eq(size, "32"), "31 GiB", "15 GiB");
  let MemoryBandwidth = "900 GB/s";
  let LinkBandwidth = "150 GB/s";
  let F32Rate = "15.7 TFLOP/s";
  let FP16 = Support<"125 TFLOP/s">;
}

def : Device<"t4", "NVIDIA T4"> {
  let Memory = "16 GB";
  let MemoryBandwidth = "320 GB/s";
  let LinkBandwidth = "16 GB/s";
  let F32Rate = "8.1 TFLOP/s";
  let FP16 = Support<"65 TFLOP/s">;
  let Unverified = ["link_bandwidth"];
}

// From compute capability 8.0 on, both types have every op, at one rate.
class RecentNvidia<string name, string description, string memory,
                   string memoryBandwidth, string link, string f32,
                   string narrow>
    : Device<name, "NVIDIA " # description> {
  let Memory = memory # " GiB";
  let MemoryBandwidth = memoryBandwidth # " GB/s";
  let LinkBandwidth = link # " GB/s";
  let F32Rate = f32 # " TFLOP/s";
  let FP16 = Support<narrow # " TFLOP/s">;
  let BF16 = Support<narrow # " TFLOP/s">;
}

//                                           GiB    GB/s    link   f32     16-bit
let NetworkBandwidth = "25 GB/s", BestShare = "0.87" in {
def : RecentNvidia<"a100",      "A100 SXM", "78",  "2000", "300", "19.5", "312">;
def : RecentNvidia<"a100-40gb", "A100 SXM", "39",  "1555", "300", "19.5", "312">;
}
let Unverified = ["link_bandwidth"] in
def : RecentNvidia<"l40s",      "L40S",     "44",  "860",  "31",  "91.6", "362">;
let NetworkBandwidth = "50 GB/s", BestShare = "0.8" in {
def : RecentNvidia<"h100",      "H100 SXM", "78",  "3350", "450", "67",   "989">;
def : RecentNvidia<"h200",      "H200 SXM", "139", "4800", "450", "67",   "989">;
let BestShare = "0.78", Unverified = ["f32_rate"] in
def : RecentNvidia<"b200",      "B200 SXM", "178", "8000", "900", "80",   "2250">;
}

//===----------------------------------------------------------------------===//
// Kunlun
//
// Support follows Paddle 3.0's tables of XPU kernels, and an op that is not in
// them counts as missing. `neg` is Paddle's `scale`, a broadcast is part of its
// elementwise ops, and attention on XPU2 is its `fused_attention`.
//===----------------------------------------------------------------------===//

defvar InBothTypesOnXPU2 = [
  "add", "broadcast", "neg", "pow", "reduce_sum", "rms_norm", "slice",
  "transpose"
];
defvar InBothTypesFromXPU3 = [
  "attention", "concat", "convolution", "cross_entropy", "div", "dropout",
  "layer_norm", "matmul", "mul", "relu", "reshape", "select", "silu", "softmax",
  "sub"
];
defvar InFP16Alone = [
  "batch_norm", "frozen_norm", "gather", "gelu", "max", "max_pool", "tanh"
];

def : Device<"xpu2", "Kunlun R300"> {
  let Memory = "32 GB";
  let MemoryBandwidth = "512 GB/s";
  let LinkBandwidth = "100 GB/s";
  let FP16 = Support<"128 TFLOP/s",
    !listconcat(InBothTypesOnXPU2, InBothTypesFromXPU3, InFP16Alone, ["sigmoid"]),
    ["cumsum", "log", "reduce_max", "sqrt"]>;
  let BF16 = Support<"", InBothTypesOnXPU2,
    ["cumsum", "reduce_max", "select", "sqrt"]>;
  let Unverified = ["memory_bandwidth", "link_bandwidth"];
}

defvar InBothTypesOnXPU3 =
  !listconcat(InBothTypesOnXPU2, InBothTypesFromXPU3, ["exp", "reduce_max"]);

def : Device<"xpu3", "Kunlun P800"> {
  let Memory = "96 GB";
  let MemoryBandwidth = "2400 GB/s";
  let LinkBandwidth = "200 GB/s";
  let F32Rate = "125 TFLOP/s";
  let FP16 = Support<"345 TFLOP/s", !listconcat(InBothTypesOnXPU3, InFP16Alone),
    ["cumsum", "log", "sigmoid", "sqrt"]>;
  let BF16 = Support<"250 TFLOP/s", InBothTypesOnXPU3,
    ["cumsum", "log", "max", "sqrt"]>;
  let Unverified = ["memory", "memory_bandwidth", "link_bandwidth", "f32_rate",
                    "fp16_rate", "bf16_rate"];
}

#endif // TUNER_DEVICE_DEVICES_TD
