#include "sim/predict/kernel.h"

#include <thread>

#include "sim/core/data_folder.h"
#include "sim/core/interruption.h"
#include "sim/core/text.h"
#include "sim/device/kernel_families.h"
#include "sim/measure/measurements.h"

namespace ringcast {
namespace {

constexpr std::size_t kShapesForAThread = 2000;

int partitions_named(const std::string& mode, const Gpu& gpu) {
  constexpr std::array<std::string_view, 4> modes{"spx", "dpx", "qpx", "cpx"};
  const std::size_t chosen = choose(mode, "partition mode", modes);
  const int parts = modes.at(chosen) == "cpx" ? gpu.dies : 1 << chosen;
  if (gpu.vendor != "AMD" || gpu.dies == 1 || gpu.dies % parts != 0)
    fail("the {} has no {} mode", gpu.product, upper(mode));
  return parts;
}

Gpu lone_gpu_with(const std::vector<std::string>& set, Gpu gpu) {
  for (const auto& text : set) {
    const WhatIf what_if = parse_what_if(text);
    if (what_if.target != "gpu" || !what_if.nodes.empty()) {
      fail_at({text}, "a kernel runs on one GPU, so the target must be gpu, as in gpu.compute_units=152");
    }
    if (folded(what_if.property) == "partition") {
      gpu = partition_of(gpu, at_place({text}, [&] { return partitions_named(what_if.value, gpu); }));
    } else {
      apply(what_if, gpu);
    }
  }
  return gpu;
}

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

KernelPrediction with_costs(KernelPrediction prediction, const KernelModel& model, std::vector<KernelShape> shapes) {
  prediction.results.reserve(shapes.size());
  for (auto& shape : shapes) prediction.results.push_back({std::move(shape)});
  const auto price_all = [&](std::span<KernelResult> results) {
    for (KernelResult& result : results) {
      check_interruption();
      const auto price = [&] { return kernel_cost(prediction.gpu, model, result.shape.kernel); };
      result.cost = result.shape.place.file.empty() ? price() : at_place(result.shape.place, price);
    }
  };
  // The caller's thread takes the first share, so the first error in the file is the one that is reported.
  const std::span<KernelResult> all = prediction.results;
  static const std::size_t cores = std::max(1U, std::thread::hardware_concurrency());
  const std::size_t share = std::max(kShapesForAThread, all.size() / cores + 1);
  SideThreads others;
  for (std::size_t first = share; first < all.size(); first += share)
    others.start([&, first] { price_all(all.subspan(first, std::min(share, all.size() - first))); });
  price_all(all.first(std::min(share, all.size())));
  others.wait();

  const auto too_large = std::ranges::count_if(all, [&](const KernelResult& result) {
    return !std::holds_alternative<NamedKernel>(result.shape.kernel) && result.cost.bytes > prediction.gpu.memory;
  });
  if (too_large > 0) {
    warn(prediction.warnings, "the data of {} does not fit in the GPU's {} of memory", counted(too_large, "kernel"),
         to_string(prediction.gpu.memory));
  }
  return prediction;
}

}  // namespace

KernelPrediction predict_kernels(const std::string& model_name, const std::vector<std::string>& set,
                                 std::vector<KernelShape> shapes) {
  const auto model = cached_kernel_model(load_model_file(model_name));
  return with_costs({.model = model_name, .gpu = lone_gpu_with(set, model->gpu)}, *model, std::move(shapes));
}

KernelPrediction predict_kernels(const System& system, std::vector<KernelShape> shapes) {
  const ModelFile& model = system.node_types[system.type_of(0)].file;
  return with_costs({.model = model.name, .gpu = system.gpu(0), .warnings = system.warnings},
                    *cached_kernel_model(model), std::move(shapes));
}

std::function<KernelCost(const Kernel&)> kernel_predictor(const std::string& model_name,
                                                          const std::vector<std::string>& set) {
  const auto model = cached_kernel_model(load_model_file(model_name));
  return
      [model, gpu = lone_gpu_with(set, model->gpu)](const Kernel& kernel) { return kernel_cost(gpu, *model, kernel); };
}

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
