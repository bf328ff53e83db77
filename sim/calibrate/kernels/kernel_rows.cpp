#include "sim/calibrate/kernels/kernel_rows.h"

#include "sim/core/text.h"
#include "sim/device/kernel_families.h"
#include "sim/device/profile_clock.h"
#include "sim/measure/kernels/kernel_readers.h"

namespace ringcast {
namespace {

// Boards of one architecture differ a little in clock, and more in memory.
constexpr double kPeakRateMargin = 1.03;
constexpr double kPeakBandwidthMargin = 1.2;

std::string other_gpu_cause(const MeasuredOn& measured, const Gpu& gpu) {
  if (is_same_gpu(measured, gpu)) return "";
  const bool only_units = is_same_gpu({measured.arch, measured.product}, gpu);
  return fmt::format(
      "of another GPU ({}{})", to_string(measured),
      only_units ? fmt::format("; --set gpu.compute_units={} fits that one", measured.compute_units) : "");
}

Duration least_possible_time(const Gpu& gpu, const Kernel& kernel, const KernelCost& cost) {
  const Duration moving = (cost.bytes - gpu.l2.size - gpu.last_level.size) / (gpu.hbm_bandwidth * kPeakBandwidthMargin);
  std::optional<DataType> type;
  if (const auto* gemm = std::get_if<Gemm>(&kernel)) type = gemm->dtype;
  if (const auto* attention = std::get_if<Attention>(&kernel)) type = attention->dtype;
  if (const auto* layer = std::get_if<Experts>(&kernel)) type = layer->dtype;
  return type ? std::max(moving, seconds(cost.flops / peak_flop_rate(gpu, *type) / kPeakRateMargin)) : moving;
}

// Empty if the row is usable.
std::string cause_to_leave_out(const KernelTiming& row, const KernelModel& model) {
  if (std::string cause = other_gpu_cause(row.gpu, model.gpu); !cause.empty()) return cause;
  const auto* tuned = std::get_if<Clblast>(&row.kernel);
  if (std::holds_alternative<NamedKernel>(row.kernel) || (tuned && tuned->routine == Clblast::Routine::gemm)) {
    return fmt::format("of the family {}, which has no parameters of its own", family_of(row.kernel).name);
  }
  const KernelCost cost = kernel_cost(model.gpu, model, row.kernel);
  return row.time < least_possible_time(model.gpu, row.kernel, cost) ? "faster than the GPU's peak" : "";
}

std::string cause_to_leave_out(const ProfiledKernel& kernel, const KernelModel& model) {
  if (std::string cause = other_gpu_cause(kernel.gpu, model.gpu); !cause.empty()) return cause;
  if (!kernel.counts.has_instructions || !kernel.counts.has_bytes) return "without instruction and byte counts";
  if (!kernel.time) return "without a time";
  counted_cost(model.gpu, model.counts.parameters, kernel.counts);
  return "";
}

template <class Row>
std::vector<Row> rows_kept(const std::vector<Row>& rows, const KernelModel& model,
                           std::map<std::string, LeftOutRows>& left_out) {
  std::vector<Row> kept;
  for (const Row& row : rows) {
    std::string cause;
    try {
      cause = cause_to_leave_out(row, model);
    } catch (const InputError& error) {
      cause = fmt::format("that cannot run: {}", error.what());
    }
    if (cause.empty()) kept.push_back(row);
    if (!cause.empty()) left_out[row.place.file].add(cause);
  }
  return kept;
}

}  // namespace

UsableRows usable_rows(const Measurements& measurements, const KernelModel& model, bool may_be_empty,
                       Warnings& warnings) {
  std::map<std::string, LeftOutRows> left_out;
  UsableRows usable{rows_kept(measurements.kernels, model, left_out),
                    rows_kept(measurements.profiles, model, left_out)};
  Warnings causes;
  for (const auto& [file, rows] : left_out) rows.report(file, causes);
  if (usable.timings.empty() && usable.profiles.empty() && !may_be_empty) {
    if (causes.empty()) causes.emplace_back("CLBlast's lookup finds no entry for it");
    causes.resize(std::min<std::size_t>(causes.size(), 3));
    fail("no usable row for {}: {}", to_string(MeasuredOn{model.gpu.arch, "", model.gpu.compute_units}),
         join(causes, "; "));
  }
  warnings.insert(warnings.end(), causes.begin(), causes.end());
  for (const auto& kernel : usable.profiles) check_stated_system(model.gpu, kernel, warnings);
  return usable;
}

}  // namespace ringcast
