// What counter profiles teach: the clock under dense matrix work, the efficiencies that turn counts into time, and
// each kernel itself.
#include "sim/calibrate/kernels/kernel_fit.h"
#include "sim/core/statistics.h"
#include "sim/core/text.h"
#include "sim/device/profile_clock.h"

namespace ringcast {
namespace {

constexpr double kDenseMatrixUse = 0.5;
// A workload has few kernels for so many terms, and a looser prior predicts the next workload worse.
constexpr double kCountsSpread = 0.1;
constexpr std::size_t kMostNamedKernels = 200;

void take_sustained_clock(const std::vector<ProfiledKernel>& kernels, Gpu& gpu, Calibration& result) {
  std::vector<double> clocks;
  for (const auto& kernel : kernels) {
    const auto clock = profiled_clock(gpu, kernel);
    if (clock && clock->matrix_use >= kDenseMatrixUse) clocks.push_back(clock->hz);
  }
  if (clocks.empty()) return;
  const double before = gpu.sustained_clock_hz;
  gpu.sustained_clock_hz = std::min(gpu.clock_hz, std::round(quantile(clocks, 0.5) / 1e6) * 1e6);
  result.notes.push_back(fmt::format("Sustained clock: {:.0f} MHz (was {:.0f}), from {}.", gpu.sustained_clock_hz / 1e6,
                                     before / 1e6, counted(clocks.size(), "dense matrix kernel")));
}

// One name with several launch geometries is kept once for each.
void keep_named_kernels(std::vector<ProfiledKernel> kernels, KernelModel& model, Calibration& result) {
  std::stable_sort(kernels.begin(), kernels.end(),
                   [](const auto& a, const auto& b) { return *a.time * a.dispatches > *b.time * b.dispatches; });
  if (kernels.size() > kMostNamedKernels) {
    warn(result.warnings, "only the {} kernels with the most time are kept by name", kMostNamedKernels);
    kernels.resize(kMostNamedKernels);
  }
  std::map<std::string, std::set<std::string>> launches;
  const auto launch_text = [](const KernelLaunch& launch) {
    return fmt::format(" [{:.0f} x {}]", launch.groups, launch.group_size);
  };
  for (const auto& kernel : kernels) launches[kernel.name].insert(launch_text(kernel.counts.launch));
  for (const auto& kernel : kernels) {
    const std::string name = kernel.name + (launches[kernel.name].size() > 1 ? launch_text(kernel.counts.launch) : "");
    std::erase_if(model.named, [&](const auto& stored) { return stored.name == name; });
    model.named.push_back({name, kernel.counts, *kernel.time});
  }
  result.notes.push_back(fmt::format("Kept {} by name, for `ringcast kernel named` and scenarios; the longest is {}",
                                     counted(kernels.size(), "kernel"), kernels[0].name.substr(0, 100)));
}

}  // namespace

void fit_profiles(const std::vector<ProfiledKernel>& kernels, bool keep_named, KernelModel& model,
                  Calibration& result) {
  take_sustained_clock(kernels, model.gpu, result);
  FitTargets targets{.group_noun = "kernels"};
  for (const auto& kernel : kernels) {
    targets.times.push_back(*kernel.time);
    targets.groups.push_back(kernel.name);
  }
  const Assessment assessment = fit_and_assess(
      "counts", targets, {model.counts.parameters}, model.counts.parameters,
      [&](const auto& parameters, std::size_t row) {
        return counted_cost(model.gpu, parameters, kernels[row].counts).time;
      },
      kCountsSpread);
  model.counts.evidence = assessment.evidence({});
  result.fits.push_back(assessment.summary);
  if (keep_named) keep_named_kernels(kernels, model, result);
}

}  // namespace ringcast
