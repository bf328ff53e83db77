// Tensile logic files: a YAML list whose size table pairs [m, n, batch, k] with [solution, speed]. The file does not
// record the speed's unit: it may be GFLOPS, a percentage of peak, or zero as a placeholder.
#include <yaml-cpp/yaml.h>

#include "sim/core/text.h"
#include "sim/measure/kernels/kernel_readers.h"

namespace ringcast {
namespace {

constexpr std::size_t kTensileArch = 2, kTensileProblem = 4, kTensileSizes = 7;
// A speed up to this could be a percentage. Even as GFLOPS it would be too coarse, being rounded to a whole number.
constexpr double kLargestPercentage = 110;

DataType tensile_type(const YAML::Node& problem) {
  static const std::map<int, DataType> codes{{0, DataType::fp32},       {1, DataType::fp64},  {2, DataType::complex64},
                                             {3, DataType::complex128}, {4, DataType::fp16},  {7, DataType::bf16},
                                             {8, DataType::int8},       {10, DataType::tf32}, {11, DataType::fp8},
                                             {12, DataType::fp8},       {13, DataType::fp8},  {14, DataType::fp8}};
  const int code = problem["DataType"].as<int>();
  if (!codes.contains(code)) fail("DataType {} is not one that ringcast models", code);
  const bool as_tf32 = code == 0 && problem["F32XdlMathOp"].as<int>(0) != 0;
  return as_tf32 ? DataType::tf32 : codes.at(code);
}

MeasuredOn tensile_gpu(const YAML::Node& arch) {
  if (!arch.IsMap()) return {plain_arch(arch.as<std::string>())};
  return {.arch = plain_arch(arch["Architecture"].as<std::string>()), .compute_units = arch["CUCount"].as<int>(0)};
}

void read_tensile_sizes(const YAML::Node& logic, const InputFile& file, Measurements& into) {
  if (!logic.IsSequence() || logic.size() <= kTensileSizes) fail_at({file.name()}, "has no Tensile size table");
  const YAML::Node problem = logic[kTensileProblem];
  const DataType type = at_place({file.name()}, [&] { return tensile_type(problem); });
  const MeasuredOn gpu = tensile_gpu(logic[kTensileArch]);

  std::int64_t zeros = 0, small = 0, read = 0;
  for (const YAML::Node& entry : logic[kTensileSizes]) {
    const YAML::Node size = entry[0];
    const auto speed = entry[1][1].as<double>();
    if (!(speed > kLargestPercentage) || std::isinf(speed)) {
      ++(speed > 0 ? small : zeros);
      continue;
    }
    const Gemm gemm = from_column_major({.dtype = type,
                                         .trans_a = problem["TransposeA"].as<bool>(),
                                         .trans_b = problem["TransposeB"].as<bool>(),
                                         .batch = size[2].as<std::int64_t>(),
                                         .m = size[0].as<std::int64_t>(),
                                         .n = size[1].as<std::int64_t>(),
                                         .k = size[3].as<std::int64_t>(),
                                         .scaling = plain_scaling(type)});
    const double flops = flops_per_product(type) * gemm.batch * gemm.m * gemm.n * gemm.k;
    add_timing(
        {gemm, seconds(flops / (speed * 1e9)), gpu, {file.name(), static_cast<std::size_t>(entry.Mark().line) + 1}},
        into);
    ++read;
  }
  if (zeros > 0)
    warn(into.warnings, "{}: left out {} whose speed is zero, a placeholder", file.name(), counted(zeros, "row"));
  if (small == 0) return;
  warn(into.warnings, "{}: left out {} {}", file.name(), counted(small, "row"),
       read == 0 ? "whose speeds are percentages of an unstated peak, not GFLOPS"
                 : "too slow to tell GFLOPS from a percentage of peak");
}

}  // namespace

bool is_tensile_logic(const InputFile& file) { return contains(opening_of(file), "MinimumRequiredVersion"); }

void read_tensile_logic(const InputFile& file, Measurements& into) {
  try {
    read_tensile_sizes(YAML::Load(file.text), file, into);
  } catch (const YAML::Exception& error) {
    fail_at({file.name(), static_cast<std::size_t>(error.mark.line + 1)}, "not a Tensile logic file: {}", error.msg);
  }
}

}  // namespace ringcast
