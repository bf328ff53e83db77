#include "sim/calibrate/kernels/kernels.h"

#include <nlohmann/json.hpp>

#include "sim/calibrate/kernels/clblast_lookup.h"
#include "sim/calibrate/kernels/kernel_fit.h"
#include "sim/calibrate/kernels/kernel_rows.h"
#include "sim/core/data_folder.h"
#include "sim/core/statistics.h"
#include "sim/core/text.h"
#include "sim/device/profile_clock.h"
#include "sim/measure/kernels/clblast_names.h"

namespace ringcast {
namespace {

using KernelTimings = std::vector<KernelTiming>;

constexpr double kDisagreeingFile = 0.15;
constexpr double kPoorFit = 0.2;

// Fits one family's parameters. `group` names what is held out together, and `cost` prices a kernel.
template <class Parameters, class Group, class Cost>
Assessment fit_family(const std::string& name, const KernelTimings& rows, const KernelModel& model,
                      Fit<Parameters>& fit, const std::string& group_noun, const Group& group, const Cost& cost) {
  FitTargets targets{.group_noun = group_noun};
  for (const auto& row : rows) {
    targets.times.push_back(row.time);
    targets.groups.push_back(group(row.kernel));
  }
  Assessment assessment = fit_and_assess(name, targets, fit.parameters, [&](const Parameters& trial, std::size_t row) {
    const KernelCost priced = cost(trial, rows[row].kernel);
    return rows[row].includes_launch ? priced.time : priced.time - priced.launch;
  });
  // A steady rate vouches only for kernels long enough that their launch hardly counts.
  std::set<KernelCell> cells;
  for (const auto& row : rows) {
    if (row.includes_launch || row.time > 5 * cost(fit.parameters, row.kernel).launch)
      cells.insert(cell_of(model, row.kernel));
  }
  fit.evidence = assessment.evidence(cells);
  return assessment;
}

Assessment fit_streaming(const KernelTimings& rows, KernelModel& model) {
  const auto in_state = [&](CacheState state) {
    return std::count_if(rows.begin(), rows.end(),
                         [&](const auto& row) { return std::get<Streaming>(row.kernel).cache == state; });
  };
  if (in_state(CacheState::warm) != in_state(CacheState::cold)) {
    model.usual_cache = in_state(CacheState::warm) > in_state(CacheState::cold) ? CacheState::warm : CacheState::cold;
  }
  const auto size = [](const Kernel& kernel) {
    const auto& stream = std::get<Streaming>(kernel);
    return fmt::format("{:016.0f}", size_of(stream.dtype).value * stream.m * stream.n);
  };
  return fit_family("streaming", rows, model, model.streaming, "sizes", size,
                    [&](const auto& trial, const Kernel& kernel) {
                      const auto& stream = std::get<Streaming>(kernel);
                      return streaming_cost(model.gpu, trial, stream, stream.cache.value_or(model.usual_cache));
                    });
}

Assessment fit_attention(const KernelTimings& rows, KernelModel& model) {
  const DataType type = std::get<Attention>(rows[0].kernel).dtype;
  const auto shape = [](const Kernel& kernel) {
    return fmt::format("{} {}", std::get<Attention>(kernel).seq_kv, std::get<Attention>(kernel).head_dim);
  };
  return fit_family(fmt::format("attention {}", name_of(type)), rows, model, model.attention[type],
                    "(keys, head size) families", shape, [&](const auto& trial, const Kernel& kernel) {
                      return attention_cost(model.gpu, trial, model.streaming.parameters, std::get<Attention>(kernel));
                    });
}

Assessment fit_clblast(KernelTimings rows, KernelModel& model) {
  for (auto& row : rows) row.kernel = with_tuning(model, std::get<Clblast>(row.kernel));
  const auto tuning = [](const Kernel& kernel) {
    std::string values;
    for (const auto& entry : std::get<Clblast>(kernel).parameters) values += fmt::format("{} ", entry.second);
    return values;
  };
  const StreamingParameters& memory = model.streaming.parameters;
  if (is_xgemm(std::get<Clblast>(rows[0].kernel))) {
    return fit_family("xgemm", rows, model, model.xgemm, "parameter sets", tuning,
                      [&](const auto& trial, const Kernel& kernel) {
                        return xgemm_cost(model.gpu, trial, memory, std::get<Clblast>(kernel));
                      });
  }
  return fit_family("tiled", rows, model, model.tiled, "parameter sets", tuning,
                    [&](const auto& trial, const Kernel& kernel) {
                      const auto& tiled = std::get<Clblast>(kernel);
                      return tiled_cost(model.gpu, trial, memory, tiled, tiled.cache.value_or(model.usual_cache));
                    });
}

// Rows with one key share one fit. Streaming sorts first, since the other families use its memory efficiencies.
std::pair<int, int> fit_key(const Kernel& kernel) {
  if (const auto* gemm = std::get_if<Gemm>(&kernel)) return {1, static_cast<int>(gemm->dtype)};
  if (const auto* attention = std::get_if<Attention>(&kernel)) return {2, static_cast<int>(attention->dtype)};
  if (const auto* tuned = std::get_if<Clblast>(&kernel)) return {3, is_xgemm(*tuned)};
  return {0, 0};
}

Assessment fit_rows(const KernelTimings& rows, KernelModel& model) {
  if (std::holds_alternative<Gemm>(rows[0].kernel)) return fit_gemm(rows, model);
  if (std::holds_alternative<Attention>(rows[0].kernel)) return fit_attention(rows, model);
  if (std::holds_alternative<Clblast>(rows[0].kernel)) return fit_clblast(rows, model);
  return fit_streaming(rows, model);
}

// Libraries and cache conditions differ by more than any model's error, so a blend of them suits neither.
void warn_of_poor_fit(const KernelTimings& rows, const Assessment& assessment, Warnings& warnings) {
  const FitSummary& summary = assessment.summary;
  if (const double error = summary.held_out.value_or(summary.in_sample).median; error > kPoorFit) {
    warn(warnings, "the {} fit is poor, with a median error of {:.0f}%; check the units and the GPU", summary.name,
         100 * error);
  }
  std::map<std::string, std::vector<double>> errors;
  for (std::size_t row = 0; row < assessment.held_out.size(); ++row)
    errors[rows[row].place.file].push_back(assessment.held_out[row]);
  for (const auto& [file, of_file] : errors) {
    const double bias = quantile(of_file, 0.5);
    if (errors.size() == 1 || std::abs(bias) < kDisagreeingFile) continue;
    warn(warnings,
         "{}: the {} fit is {:+.0f}% off this file; if another library or cache state made it, fit it by itself", file,
         summary.name, 100 * bias);
  }
}

std::string shipped_model_of(const MeasuredOn& measured) {
  for (const auto& name : shipped_names("models")) {
    if (measured.arch == name) return name;
    const bool by_product = measured.arch.empty() && !measured.product.empty();
    if (by_product && is_same_gpu({.product = measured.product}, read_gpu(load_model_file(name)))) return name;
  }
  return "";
}

}  // namespace

std::string model_named_by_kernels(const CalibrationRequest&, const Measurements& measurements) {
  std::map<std::pair<std::string, std::string>, int> rows;
  for (const auto& row : measurements.kernels) ++rows[{row.gpu.arch, row.gpu.product}];
  for (const auto& kernel : measurements.profiles) ++rows[{kernel.gpu.arch, kernel.gpu.product}];
  std::string best;
  int most = 0;
  for (const auto& [gpu, count] : rows) {
    if (const std::string name = shipped_model_of({gpu.first, gpu.second}); !name.empty() && count > most) {
      std::tie(best, most) = std::pair(name, count);
    }
  }
  // CLBlast's database covers many GPUs, so it names a model only if just one of them has one.
  std::set<std::string> listed;
  for (const auto& entry : measurements.clblast) listed.insert(plain_arch(entry.arch));
  std::erase_if(listed, [](const std::string& arch) { return !is_shipped("models", arch); });
  return best.empty() && listed.size() == 1 ? *listed.begin() : best;
}

void calibrate_kernels(const CalibrationInput& input, Json& document, Calibration& result) {
  KernelModel model = read_kernel_model(input.base);
  const std::string device = input.request.device.empty() ? model.gpu.product : input.request.device;
  const bool took_parameters = take_clblast_parameters(input.measurements.clblast, device, model, result);
  const UsableRows usable = usable_rows(input.measurements, model, took_parameters, result.warnings);

  if (!usable.profiles.empty()) fit_profiles(usable.profiles, !input.request.drop_named, model, result);
  std::map<std::pair<int, int>, KernelTimings> fits;
  for (const auto& row : usable.timings) fits[fit_key(row.kernel)].push_back(row);
  // Within a family the longest table goes first, so that short ones can start from its fit.
  std::vector<std::pair<std::pair<int, int>, KernelTimings>> ordered(fits.begin(), fits.end());
  std::stable_sort(ordered.begin(), ordered.end(), [](const auto& a, const auto& b) {
    return std::pair(a.first.first, b.second.size()) < std::pair(b.first.first, a.second.size());
  });
  for (const auto& [key, rows] : ordered) {
    const Assessment assessment = fit_rows(rows, model);
    warn_of_poor_fit(rows, assessment, result.warnings);
    result.fits.push_back(assessment.summary);
  }
  document["gpu"].erase("inherits_fits");
  write_gpu_changes(model.gpu, "measured in a counter profile", document);
  write_kernel_model(model, "fitted", document["kernels"]);
}

}  // namespace ringcast
