#include "sim/predict/kernel.h"

#include <thread>

#include "sim/core/interruption.h"
#include "sim/core/text.h"

namespace ringcast {
namespace {

constexpr std::size_t kShapesForAThread = 2000;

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

}  // namespace ringcast
