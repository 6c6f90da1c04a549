// Everything that the generated reference pages describe.

include "tuner/Device/Passes.td"
include "tuner/IR/CollectiveOps.td"
include "tuner/IR/ContractionOps.td"
include "tuner/IR/ElementwiseOps.td"
include "tuner/IR/MovementOps.td"
include "tuner/IR/NetworkOps.td"
include "tuner/IR/PlanOps.td"
include "tuner/IR/ProgramOps.td"
include "tuner/Pipeline/Passes.td"
include "tuner/Precision/Passes.td"
include "tuner/Strategy/Passes.td"
include "tuner/Transforms/Passes.td"
