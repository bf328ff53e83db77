// What a kernel does, as a plain value. Options, scenario keys and CSV columns all describe one by the same named
// fields, so there is one reader.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "sim/core/data_type.h"
#include "sim/core/json.h"

namespace ringcast {

// Cold data comes from memory. Warm data was just used, and stays in whichever cache holds it.
enum class CacheState { cold, warm };

// A short burst of matrix work ends before the power limit has pulled the clock all the way down.
enum class ClockState { burst, sustained };
inline constexpr std::array<std::string_view, 2> kCacheNames{"cold", "warm"};
inline constexpr std::array<std::string_view, 2> kClockNames{"burst", "sustained"};

// Which elements of a narrow type share one scale factor. mx has one for every 32.
enum class Scaling { block, row, tensor, mx };
inline constexpr std::array<std::string_view, 4> kScalingNames{"block", "row", "tensor", "mx"};

enum class AttentionLibrary { triton, aiter, flash_2, cudnn };
inline constexpr std::array<std::string_view, 4> kAttentionLibraryNames{"triton", "aiter", "flash-2", "cudnn"};

// Row-major C[m,n] = op(A)[m,k] * op(B)[k,n], `batch` times. A linear layer is N,T.
struct Gemm {
  DataType dtype = DataType::bf16;
  bool trans_a = false;
  bool trans_b = true;
  std::int64_t batch = 1, m = 1, n = 1, k = 1;
  std::optional<CacheState> cache;  // absent: as the model's tables were measured. A real model's weights are cold.
  std::optional<Scaling> scaling;   // of fp8; absent: block
  std::optional<ClockState> clock;  // absent: as the model's tables were measured
  // A grouped GEMM has its own m and its own B for each group. `batch` then counts the groups that have rows, and `m`
  // is their mean, rounded up.
  std::vector<std::int64_t> rows;
};

// Fused (flash) attention. With a causal mask the queries are the last `seq_q` of the `seq_kv` positions.
struct Attention {
  DataType dtype = DataType::bf16;
  std::int64_t batch = 1, heads = 1, kv_heads = 1, seq_q = 1, seq_kv = 1, head_dim = 128;
  bool causal = false;
  bool backward = false;
  std::optional<std::int64_t> head_dim_v;   // absent: head_dim
  std::optional<std::int64_t> window;       // the most keys that a query sees, its own included; implies the mask
  std::optional<AttentionLibrary> library;  // absent: the model's usual one
  std::optional<ClockState> clock;
};

// One GPU's part of a mixture of experts, fused: the gate and up projections, the activation, the down projection and
// the weighted sum. Each token goes to `top_k` experts at random.
struct Experts {
  DataType dtype = DataType::bf16;
  DataType weight_dtype = DataType::bf16;
  std::optional<Scaling> scaling;  // of fp8 weights; absent: block
  std::int64_t tokens = 1, experts = 1, top_k = 1, hidden = 1, expert_ffn = 1;
  std::optional<ClockState> clock;
};

// One pass over arrays of m rows of n elements. Norm and softmax work along each row. A reduction gives one value for
// each row, or a single value when n is 1, and ignores `outputs`.
struct Streaming {
  enum class Op { copy, elementwise, reduction, norm, softmax };
  Op op = Op::elementwise;
  DataType dtype = DataType::bf16;
  std::int64_t m = 1, n = 1;
  int inputs = 1, outputs = 1;
  std::optional<CacheState> cache;  // absent: as the model's measurements were taken
};

// CLBlast's tuning parameters by its own names, such as PADTRA_TILE.
using TuningParameters = std::map<std::string, int>;

// A kernel whose launch geometry comes from CLBlast's parameters; `gemm` is the chain that one GEMM call launches.
// Column-major, as CLBlast is: the copies write a matrix whose contiguous dimension is m.
struct Clblast {
  enum class Routine { padtranspose, transpose, pad, copy, xaxpy, xgemm, xgemm_direct, gemm };
  Routine routine = Routine::padtranspose;
  DataType dtype = DataType::fp32;
  std::int64_t m = 1, n = 1, k = 1;
  bool trans_a = false, trans_b = false, reads_c = false;
  TuningParameters parameters;  // these replace the model's
  std::optional<CacheState> cache;
};

// A kernel that `calibrate` kept from a profile, on `scale` times as many work-groups.
struct NamedKernel {
  std::string name;
  double scale = 1;
};

using Kernel = std::variant<Gemm, Attention, Streaming, Clblast, NamedKernel, Experts>;

using KernelFields = std::map<std::string, std::string>;

struct KernelFamily {
  std::string name;
  std::string summary;
  std::vector<std::string> fields;
  Kernel blank;
};

const std::vector<KernelFamily>& kernel_families();
const KernelFamily& find_kernel_family(std::string_view name);
const KernelFamily& family_of(const Kernel& kernel);
std::string_view kernel_field_help(const std::string& field);

// Fails on a missing, zero or overflowing dimension. Empty fields, and those of other families, are ignored.
Kernel make_kernel(const KernelFamily& family, const KernelFields& fields);

// {"family": "gemm", "dtype": "bf16", "m": 4096, ...}. A key that is neither a field nor in `other_keys` is an error.
Kernel read_kernel(const JsonView& object, const std::vector<std::string>& other_keys = {});

// The fields that make_kernel would need to make it again, in the family's order.
std::vector<std::pair<std::string, std::string>> fields_of(const Kernel& kernel);

// "gemm bf16 NT m=4096 n=4096 k=4096"
std::string to_string(const Kernel& kernel);

// Fails on a dimension below 1 or a kernel past the size limit. make_kernel and kernel_cost both call it.
void check_kernel(const Kernel& kernel);

constexpr std::string_view name_of(CacheState state) { return kCacheNames.at(static_cast<std::size_t>(state)); }
constexpr std::string_view name_of(ClockState state) { return kClockNames.at(static_cast<std::size_t>(state)); }
constexpr std::string_view name_of(Scaling scaling) { return kScalingNames.at(static_cast<std::size_t>(scaling)); }
constexpr std::string_view name_of(AttentionLibrary library) {
  return kAttentionLibraryNames.at(static_cast<std::size_t>(library));
}

}  // namespace ringcast
