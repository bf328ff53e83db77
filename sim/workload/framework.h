// The software that runs a step: what it fuses, what it overlaps, and what it costs. From facts/frameworks/.
#pragma once

#include "sim/device/step_model.h"
#include "sim/workload/fusion.h"

namespace ringcast {

struct Framework {
  struct Overlaps {
    bool tensor_backward = false;  // a tensor group's collectives run beside the gradients' GEMMs
    bool tensor_all = false;       // with sequence parallelism, each runs beside its own GEMM
    bool pipeline_sends = false;   // of an interleaved pipeline
    bool weight_gather = false;    // a sharded optimiser's weights are gathered beside the next forward pass
    bool expert_weights = false;   // FSDP moves the experts' weights beside other work, as it does the others
  };

  std::string name;
  // It runs only what the scenario names, keeps all weights in `dtype`, and its host is taken to keep up.
  bool idealised = false;
  const Fusion* fusion = nullptr;
  const Fusion* compiled_fusion = nullptr;  // under torch.compile, if it has that choice
  std::vector<AttentionLibrary> attention;  // the first that the GPU's model has a fit for runs
  Scaling scaling = Scaling::block;         // of fp8
  std::optional<DataType> gradient_type;    // in which gradients are reduced; absent: that of the activations
  std::optional<bool> master_weights;       // absent: by the layout
  bool joins_projections = false;           // queries, keys and values are one GEMM, and so are gate and up
  bool fuses_accumulation = false;          // GEMMs add to the gradient themselves
  bool fuses_experts = false;               // in inference, one kernel runs them all
  bool splits_experts = false;              // in inference without expert parallelism, over the tensor group
  bool frees_gradients = false;             // between steps
  bool recomputes_last_gemm = false;        // of a layer, though the backward pass does not need its result
  bool ends_count_as_layers = false;        // the embedding and the loss, when chunks are dealt
  bool prefill_is_forward = false;          // it gives every token's logits, and keeps no KV cache
  bool waits_for_routing = false;           // the host needs each expert's count of tokens
  bool decodes_as_graph = false;
  bool uses_sdpa = false;  // it takes a dense mask for a window or when compiled, and no attention sinks
  std::int64_t most_prefill_tokens = INT64_MAX;  // at once, in `generate`
  double usable_memory = 1;                      // the share of a GPU's that a server fills
  Overlaps overlaps;
  StepTerms terms;
  MeasuredSteps measured;
};

Framework load_framework(const std::string& name);
Framework default_framework();

}  // namespace ringcast
