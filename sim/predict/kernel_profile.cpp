// Kernels timed from the counts in a profile.
#include "sim/core/data_folder.h"
#include "sim/core/text.h"
#include "sim/device/kernel_families.h"
#include "sim/measure/measurements.h"
#include "sim/predict/kernel.h"

namespace ringcast {
namespace {

std::string model_for_profile(const ProfiledKernel& kernel) {
  if (kernel.gpu.arch.empty()) {
    fail_at({kernel.place.file},
            "does not say which GPU it was taken on; name one with --model, such as --model gfx942");
  }
  if (!is_shipped("models", kernel.gpu.arch)) {
    fail_at({kernel.place.file}, "was taken on {}, which has no shipped model; name one with --model", kernel.gpu.arch);
  }
  return kernel.gpu.arch;
}

Trust trust_in_counts(Gpu gpu, const KernelModel& model, const ProfiledKernel& kernel) {
  gpu.inherits_fits |= !is_same_gpu(kernel.gpu, gpu) && !gpu.changed;
  return trust_in(gpu, model.counts.evidence, {}, "profiled kernel");
}

void warn_of_missing_counts(const ProfiledKernel& kernel, Warnings& warnings) {
  const KernelCounts& counts = kernel.counts;
  std::vector<std::string> missing;
  if (counts.launch.groups == 0) missing.emplace_back("the launch geometry");
  if (!counts.has_instructions) missing.emplace_back("instruction counts (SQ_INSTS_VALU)");
  if (!counts.has_bytes) missing.emplace_back("byte counts (TCC_EA0_RDREQ_sum or FETCH_SIZE)");
  warn(warnings, "{}: no time is predicted without {}", kernel.place.file, join(missing, " and "));
}

}  // namespace

ProfilePrediction predict_profile(const std::vector<std::string>& paths, const std::string& model_name,
                                  const std::vector<std::string>& set) {
  Measurements measurements = read_measurements(paths);
  std::vector<ProfiledKernel>& kernels = measurements.profiles;
  if (kernels.empty())
    fail_at({paths.at(0)}, "is a {}, not a counter profile; calibrate reads it", measurements.sources.at(0).format);
  const auto total_time = [](const ProfiledKernel& kernel) {
    return kernel.time.value_or(Duration{}) * kernel.dispatches;
  };
  std::stable_sort(kernels.begin(), kernels.end(),
                   [&](const auto& a, const auto& b) { return total_time(a) > total_time(b); });

  ProfilePrediction prediction{.model = model_name.empty() ? model_for_profile(kernels[0]) : model_name,
                               .warnings = measurements.warnings};
  const KernelModel model = read_kernel_model(load_model_file(prediction.model));
  Gpu own = model.gpu;
  if (model_name.empty() && kernels[0].gpu.compute_units > 0) own.compute_units = kernels[0].gpu.compute_units;
  prediction.gpu = lone_gpu_with(set, own);

  for (const auto& kernel : kernels) {
    ProfileResult result{.kernel = kernel};
    check_stated_system(own, kernel, prediction.warnings);
    if (is_same_gpu(kernel.gpu, own)) {
      result.clock = profiled_clock(own, kernel);
    } else {
      warn(prediction.warnings, "{}: kernels taken on a {} are predicted for the {}", kernel.place.file,
           to_string(kernel.gpu), own.product);
    }
    const KernelCounts& counts = kernel.counts;
    if (counts.launch.groups > 0) result.occupancy = occupancy_of(prediction.gpu, counts.launch);
    if (result.occupancy && counts.has_instructions && counts.has_bytes) {
      try {
        result.cost = counted_cost(prediction.gpu, model.counts.parameters, counts);
        result.cost->trust = trust_in_counts(prediction.gpu, model, kernel);
      } catch (const InputError& error) {
        warn(prediction.warnings, "no time is predicted for {}: {}", kernel.name.substr(0, 60), error.what());
      }
    } else {
      warn_of_missing_counts(kernel, prediction.warnings);
    }
    prediction.results.push_back(std::move(result));
  }
  return prediction;
}

}  // namespace ringcast
