// What a program declares about its step. Each takes effect when the plan is
// built, since its ops depend on the cuts.

#ifndef TUNER_IR_DECLARATIONS_TD
#define TUNER_IR_DECLARATIONS_TD

include "tuner/IR/Attributes.td"

def Tuner_Real : AttrOrTypeParameter<"::tuner::Real", "real number">;
class Tuner_Flag<string otherwise> : DefaultValuedParameter<"bool", otherwise>;

def IsDeclaration : NativeAttrTrait<"IsDeclaration"> {
  let cppNamespace = "::tuner";
}

class Tuner_Declaration<string name, string keyword>
    : AttrDef<Tuner_Dialect, name, [IsDeclaration]> {
  let mnemonic = keyword;
  let assemblyFormat = "`<` struct(params) `>`";
  let genVerifyDecl = 1;
}

defvar BucketBytes = DefaultValuedParameter<"int64_t", "kDefaultBucketBytes">;

def Tuner_DataParallelAttr : Tuner_Declaration<"DataParallel", "data_parallel"> {
  let summary = "Replicas that add up their gradients; see `--data-parallel`";
  let parameters = (ins "int64_t":$degree, BucketBytes:$bucket_bytes);
}

def Tuner_ShardingAttr : Tuner_Declaration<"Sharding", "sharding"> {
  let summary = "Replicas that divide their state; see `--zero-sharding`";
  let parameters = (ins "int64_t":$degree, "int64_t":$stage,
                        BucketBytes:$bucket_bytes);
}

def Tuner_TensorParallelAttr
    : Tuner_Declaration<"TensorParallel", "tensor_parallel"> {
  let summary = "The program is that of one of several ranks; see `--tensor-parallel`";
  let parameters = (ins "int64_t":$degree);
}

def Tuner_GradientMergeAttr
    : Tuner_Declaration<"GradientMerge", "gradient_merge"> {
  let summary = "Several rounds of micro-batches a step; see `--gradient-merge`";
  let parameters = (ins "int64_t":$steps, Tuner_Flag<"true">:$average);
}

def Tuner_RecomputeAttr : Tuner_Declaration<"Recompute", "recompute"> {
  let summary = "Each stage recomputes what it must to fit; see `--recompute`";
  let parameters = (ins "int64_t":$memory_limit);
}

def Tuner_GradientClipAttr : Tuner_Declaration<"GradientClip", "gradient_clip"> {
  let summary = "A limit on the norm of all gradients; see `--clip-gradients`";
  let parameters = (ins Tuner_Real:$norm);
}

def Tuner_LRScheduleAttr : Tuner_Declaration<"LRSchedule", "lr_schedule"> {
  let summary = "Warm-up and decay of the learning rate; see `--lr-schedule`";
  let parameters = (ins EnumParameter<Tuner_Decay>:$decay,
                        Tuner_Count<0>:$warmup_steps, Tuner_Count<0>:$total_steps,
                        DefaultValuedParameter<"::tuner::Real", "0.0">:$final_ratio);
}

def Tuner_FP16AllReduceAttr
    : Tuner_Declaration<"FP16AllReduce", "fp16_allreduce"> {
  let summary = "Gradients travel as f16; see `--fp16-allreduce`";
  let assemblyFormat = ?;
  let genVerifyDecl = 0;
}

def Tuner_LocalSGDAttr : Tuner_Declaration<"LocalSGD", "localsgd"> {
  let summary = "Replicas average their weights now and then; see `--local-sgd`";
  let parameters = (ins "int64_t":$steps, Tuner_Count<1>:$begin_step,
                        Tuner_Flag<"false">:$adaptive);
}

def Tuner_DGCAttr : Tuner_Declaration<"DGC", "dgc"> {
  let summary = "Replicas exchange their largest entries; see `--dgc`";
  let parameters = (ins "int64_t":$begin_step, "int64_t":$rampup_steps,
                        "int64_t":$min_elements,
                        ArrayRefParameter<"::tuner::Real">:$sparsity);
  let assemblyFormat = [{
    `<` struct($begin_step, $rampup_steps, $min_elements) `,` `sparsity` `=` `[`
    $sparsity `]` `>`
  }];
}

def Tuner_DeclarationsAttr : TypedArrayAttrBase<
    Attr<CPred<"$_self.hasTrait<::tuner::IsDeclaration>()">>, "declarations">;

#endif // TUNER_IR_DECLARATIONS_TD
