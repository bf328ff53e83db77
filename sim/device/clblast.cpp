// Which parameters a CLBlast kernel runs with, and which kernels one GEMM call launches.
#include <cmath>

#include "sim/core/text.h"
#include "sim/device/kernel_families.h"
#include "sim/measure/kernels/clblast_names.h"

namespace ringcast {
namespace {

using Routine = Clblast::Routine;

constexpr int kLargestTuningValue = 4096;

bool is_tuning_switch(const std::string& name) {
  static const std::set<std::string> switches{"PADTRA_PAD",
                                              "TRA_PAD",
                                              "TRA_SHUFFLE",
                                              "GEMMK",
                                              "SA",
                                              "SB",
                                              "STRM",
                                              "STRN",
                                              "PADA",
                                              "PADB",
                                              "XGEMM_MIN_INDIRECT_SIZE"};
  return switches.contains(name);
}

// Takes from `given` only the names that the routine has.
TuningParameters tuning_for(const KernelModel& model, Routine routine, DataType dtype, const TuningParameters& given) {
  const ClblastKernelNames& names = clblast_kernel_of(routine);
  // A copy moves bits, so any type can use the parameters of its size.
  if (routine <= Routine::copy && size_of(dtype) <= bytes(4))
    dtype = size_of(dtype) == bytes(4) ? DataType::fp32 : DataType::fp16;
  const int precision = clblast_precision(dtype);
  TuningParameters stored;
  if (const auto kernel = model.clblast.find(names.kernel);
      kernel != model.clblast.end() && kernel->second.contains(precision)) {
    stored = kernel->second.at(precision);
  }
  TuningParameters result;
  for (const auto& [name, general] : names.parameters) {
    const int value = given.contains(name) ? given.at(name) : stored.contains(name) ? stored.at(name) : general;
    const int least = is_tuning_switch(name) ? 0 : 1;
    if (routine != Routine::gemm && (value < least || value > kLargestTuningValue)) {
      fail("{} must be from {} to {}, not {}", name, least, kLargestTuningValue, value);
    }
    result[name] = value;
  }
  return result;
}

void check_tuning_names(const Clblast& kernel) {
  std::vector<std::string> known;
  for (int routine = 0; routine <= static_cast<int>(Routine::gemm); ++routine) {
    if (kernel.routine != Routine::gemm && static_cast<Routine>(routine) != kernel.routine) continue;
    for (const auto& parameter : clblast_kernel_of(static_cast<Routine>(routine)).parameters)
      known.push_back(parameter.first);
  }
  for (const auto& [name, value] : kernel.parameters) {
    if (std::find(known.begin(), known.end(), name) != known.end()) continue;
    fail("{} has no parameter '{}'{}", family_of(kernel).name, name, suggestion(name, known));
  }
}

// The fast copy and transpose handle only exact multiples of their tile.
bool fits_fast_kernel(const Clblast& kernel) {
  const TuningParameters& p = kernel.parameters;
  if (kernel.routine == Routine::transpose) {
    const int edge = p.at("TRA_DIM") * p.at("TRA_WPT");
    return kernel.m % edge == 0 && kernel.n % edge == 0;
  }
  const int width = p.at("COPY_DIMX") * p.at("COPY_VW");
  const int height = p.at("COPY_DIMY") * p.at("COPY_WPT");
  return kernel.m % width == 0 && kernel.n % height == 0;
}

std::int64_t rounded_up(std::int64_t size, std::int64_t multiple) {
  return (size + multiple - 1) / multiple * multiple;
}

}  // namespace

bool is_xgemm(const Clblast& kernel) {
  return kernel.routine == Routine::xgemm || kernel.routine == Routine::xgemm_direct;
}

Clblast with_tuning(const KernelModel& model, Clblast kernel) {
  check_tuning_names(kernel);
  kernel.parameters = tuning_for(model, kernel.routine, kernel.dtype, kernel.parameters);
  const bool transposes = kernel.routine == Routine::transpose;
  if ((transposes || kernel.routine == Routine::copy) && !fits_fast_kernel(kernel)) {
    kernel.routine = transposes ? Routine::padtranspose : Routine::pad;
    kernel.parameters = tuning_for(model, kernel.routine, kernel.dtype, {});
  }
  return kernel;
}

std::vector<Clblast> clblast_gemm_chain(const KernelModel& model, const Clblast& call) {
  check_tuning_names(call);
  const auto step = [&](Routine routine, std::int64_t m, std::int64_t n, std::int64_t k = 1) {
    return Clblast{.routine = routine,
                   .dtype = call.dtype,
                   .m = m,
                   .n = n,
                   .k = k,
                   .parameters = tuning_for(model, routine, call.dtype, call.parameters)};
  };
  const double smallest_indirect = step(Routine::gemm, 1, 1).parameters.at("XGEMM_MIN_INDIRECT_SIZE");
  if (static_cast<double>(call.m) * call.n * call.k < std::pow(smallest_indirect, 3)) {
    return {step(Routine::xgemm_direct, call.m, call.n, call.k)};
  }

  const TuningParameters p = step(Routine::xgemm, 1, 1).parameters;
  const bool in_registers = p.at("GEMMK") == 1;  // this variant wants A and C the other way round
  const std::int64_t m = rounded_up(call.m, p.at(in_registers ? "NWG" : "MWG"));
  const std::int64_t n = rounded_up(call.n, p.at(in_registers ? "MWG" : "NWG"));
  const std::int64_t k = rounded_up(call.k, p.at("KWG") * p.at("KREG"));

  std::vector<Clblast> chain;
  const auto rearrange = [&](bool transposes, bool pads, std::int64_t rows, std::int64_t columns) {
    if (!transposes && !pads) return;
    const Clblast fast = step(transposes ? Routine::transpose : Routine::copy, rows, columns);
    const bool general = pads || !fits_fast_kernel(fast);
    chain.push_back(general ? step(transposes ? Routine::padtranspose : Routine::pad, rows, columns) : fast);
  };
  const bool pads_c = m != call.m || n != call.n;
  rearrange(call.trans_a != in_registers, m != call.m || k != call.k, in_registers ? k : m, in_registers ? m : k);
  rearrange(!call.trans_b, n != call.n || k != call.k, n, k);
  if (call.reads_c) rearrange(in_registers, pads_c, in_registers ? n : m, in_registers ? m : n);
  chain.push_back(step(Routine::xgemm, m, n, k));
  rearrange(in_registers, pads_c, call.m, call.n);
  return chain;
}

}  // namespace ringcast
