#include "sim/core/kernel.h"

#include "sim/core/text.h"

namespace ringcast {
namespace {

constexpr double kMostKernelElements = 1e14;  // of one array: more than any machine holds

void check_array(std::initializer_list<std::int64_t> dimensions) {
  double elements = 1;
  for (const auto dimension : dimensions) {
    if (dimension < 1) fail("a kernel's dimensions must be at least 1, not {}", dimension);
    elements *= static_cast<double>(dimension);
  }
  if (elements > kMostKernelElements) {
    fail("the dimensions overflow: an array of {:.3g} elements is past the limit of {:.0e}", elements,
         kMostKernelElements);
  }
}

void check_shape(const Gemm& gemm) {
  check_array({gemm.batch, gemm.m, gemm.k});
  check_array({gemm.batch, gemm.n, gemm.k});
  check_array({gemm.batch, gemm.m, gemm.n});
}

void check_shape(const Attention& attention) {
  check_array({attention.batch, attention.heads, attention.seq_q, attention.head_dim});
  check_array({attention.batch, attention.kv_heads, attention.seq_kv, attention.head_dim});
  check_array({attention.batch, attention.heads, attention.seq_q, attention.head_dim_v.value_or(1)});
  check_array({attention.window.value_or(1)});
  if (attention.heads % attention.kv_heads != 0) {
    fail("heads ({}) must be a multiple of kv_heads ({})", attention.heads, attention.kv_heads);
  }
}

void check_shape(const Experts& layer) {
  check_array({layer.experts, layer.hidden, layer.expert_ffn});
  check_array({layer.tokens, layer.top_k, std::max(layer.hidden, layer.expert_ffn)});
  if (layer.top_k > layer.experts) fail("top_k ({}) must be at most experts ({})", layer.top_k, layer.experts);
}

void check_shape(const Streaming& stream) {
  check_array({stream.m, stream.n});
  if (stream.inputs < 0 || stream.outputs < 0 || stream.inputs + stream.outputs == 0) {
    fail("a kernel needs at least one input or output");
  }
}

void check_shape(const Clblast& kernel) { check_shape(Gemm{.m = kernel.m, .n = kernel.n, .k = kernel.k}); }

void check_shape(const NamedKernel& kernel) {
  if (!(kernel.scale >= 1e-6 && kernel.scale <= 1e6)) fail("scale must be from 1e-6 to 1e6, not {}", kernel.scale);
}

// Tells apart the families that share a type.
int kernel_variety(const Kernel& kernel) {
  if (const auto* stream = std::get_if<Streaming>(&kernel)) return static_cast<int>(stream->op);
  if (const auto* tuned = std::get_if<Clblast>(&kernel)) return static_cast<int>(tuned->routine);
  if (const auto* gemm = std::get_if<Gemm>(&kernel)) return gemm->rows.empty() ? 0 : 1;
  return 0;
}

std::vector<KernelFamily> list_kernel_families() {
  using Op = Streaming::Op;
  using Routine = Clblast::Routine;
  const std::vector<std::string> plain{"dtype", "m", "n", "cache"};
  const std::vector<std::string> arrays{"dtype", "m", "n", "inputs", "outputs", "cache"};
  const std::vector<std::string> matrix{"dtype", "m", "n", "parameters", "cache"};
  const std::vector<std::string> product{"dtype", "m", "n", "k", "parameters"};
  return {
      {"gemm",
       "A tuned library's matrix product",
       {"dtype", "trans_a", "trans_b", "batch", "m", "n", "k", "cache", "scaling", "clock"},
       Gemm{}},
      {"grouped_gemm",
       "Products of several groups of rows, each with its own weights",
       {"dtype", "rows", "n", "k", "cache", "scaling", "clock"},
       Gemm{.rows = {1}}},
      {"moe",
       "The fused experts of a mixture-of-experts layer on one GPU",
       {"dtype", "weight_dtype", "scaling", "tokens", "experts", "top_k", "hidden", "expert_ffn", "clock"},
       Experts{}},
      {"attention",
       "Fused attention, forward or backward",
       {"dtype", "batch", "heads", "kv_heads", "seq", "seq_kv", "head_dim", "causal", "backward", "head_dim_v",
        "window", "library", "clock"},
       Attention{}},
      {"copy", "A copy of m x n elements", plain, Streaming{Op::copy}},
      {"elementwise", "A pass over any number of arrays", arrays, Streaming{Op::elementwise}},
      {"reduction", "The sum of m elements, or of each of m rows", plain, Streaming{Op::reduction}},
      {"norm", "Layer or RMS norm of m rows", arrays, Streaming{Op::norm}},
      {"softmax", "Softmax of m rows", arrays, Streaming{Op::softmax}},
      {"transpose", "CLBlast's transpose of exact multiples", matrix, Clblast{Routine::transpose}},
      {"padtranspose",
       "CLBlast's transpose of any size",
       {"dtype", "m", "n", "pad", "tile", "wpt", "parameters", "cache"},
       Clblast{Routine::padtranspose}},
      {"pad", "CLBlast's copy of any size", matrix, Clblast{Routine::pad}},
      {"clblast_copy", "CLBlast's copy of exact multiples", matrix, Clblast{Routine::copy}},
      {"xaxpy", "CLBlast's y += a * x on m elements", {"dtype", "m", "parameters", "cache"}, Clblast{Routine::xaxpy}},
      {"xgemm", "CLBlast's main GEMM kernel", product, Clblast{Routine::xgemm}},
      {"xgemm_direct", "CLBlast's GEMM kernel for small sizes", product, Clblast{Routine::xgemm_direct}},
      {"clblast_gemm",
       "Every kernel that one CLBlast GEMM call launches",
       {"dtype", "trans_a", "trans_b", "m", "n", "k", "reads_c", "parameters"},
       Clblast{Routine::gemm}},
      {"named", "A kernel that calibrate kept from a profile", {"name", "scale"}, NamedKernel{}},
  };
}

}  // namespace

const std::vector<KernelFamily>& kernel_families() {
  static const std::vector<KernelFamily> families = list_kernel_families();
  return families;
}

const KernelFamily& find_kernel_family(std::string_view name) {
  const auto& families = kernel_families();
  std::vector<std::string_view> names(families.size());
  std::transform(families.begin(), families.end(), names.begin(),
                 [](const auto& family) { return std::string_view(family.name); });
  return families[choose(name, "kernel family", names)];
}

const KernelFamily& family_of(const Kernel& kernel) {
  return *std::find_if(kernel_families().begin(), kernel_families().end(), [&](const KernelFamily& family) {
    return family.blank.index() == kernel.index() && kernel_variety(family.blank) == kernel_variety(kernel);
  });
}

std::string_view kernel_field_help(const std::string& field) {
  static const std::map<std::string, std::string_view> help{
      {"dtype", "the data type, such as bf16"},
      {"trans_a", "N or T; default N"},
      {"trans_b", "N or T; default T for gemm, as in a linear layer, and N for CLBlast"},
      {"batch", "the number of independent problems; default 1"},
      {"m", "rows, or elements of a one-dimensional kernel"},
      {"n", "columns"},
      {"k", "the length of the sum"},
      {"heads", "query heads"},
      {"kv_heads", "key and value heads; default heads"},
      {"seq", "queries in a sequence; 1 to decode"},
      {"seq_kv", "keys in a sequence; default seq"},
      {"head_dim", "elements in a head"},
      {"head_dim_v", "elements in a head of the values, as in latent attention; default head_dim"},
      {"window", "the most keys that a query sees, in a sliding window; default all"},
      {"library", "triton, aiter, flash-2 or cudnn; default the model's usual one"},
      {"scaling", "of fp8: block (default), row, tensor or mx"},
      {"clock", "burst or sustained; default as the model was measured"},
      {"rows", "each group's m, separated by blanks"},
      {"weight_dtype", "the type of the experts' weights; default dtype"},
      {"tokens", "tokens that reach this GPU"},
      {"experts", "experts on this GPU"},
      {"top_k", "experts for each token"},
      {"hidden", "elements of a token"},
      {"expert_ffn", "this GPU's share of an expert's inner width"},
      {"causal", "mask the future"},
      {"backward", "the backward pass"},
      {"inputs", "arrays read; default 1"},
      {"outputs", "arrays written; default 1"},
      {"cache", "cold or warm; default as the model was measured"},
      {"pad", "PADTRA_PAD; default the model's"},
      {"tile", "PADTRA_TILE; default the model's"},
      {"wpt", "PADTRA_WPT; default the model's"},
      {"parameters", "CLBlast parameters that replace the model's, such as MWG=64,NWG=64"},
      {"reads_c", "beta is not zero"},
      {"name", "the kernel's name, or a part that only it has"},
      {"scale", "work-groups, as a multiple of the profiled launch; default 1"}};
  return help.at(field);
}

void check_kernel(const Kernel& kernel) {
  std::visit([](const auto& shape) { check_shape(shape); }, kernel);
}

}  // namespace ringcast
