#include "sim/calibrate/kernels/kernels.h"

#include <nlohmann/json.hpp>

#include "sim/calibrate/collectives/collectives.h"
#include "sim/calibrate/kernels/clblast_lookup.h"
#include "sim/calibrate/kernels/kernel_fit.h"
#include "sim/calibrate/kernels/kernel_rows.h"
#include "sim/core/data_folder.h"
#include "sim/core/statistics.h"
#include "sim/core/text.h"
#include "sim/device/products.h"
#include "sim/device/profile_clock.h"

namespace ringcast {
namespace {

constexpr double kDisagreeingFile = 0.15;
constexpr double kPoorFit = 0.2;

// Streaming comes first, since the other families use its memory efficiencies.
enum class FittedFamily { streaming, rows, gemm, attention, experts, tiled, xgemm };
constexpr std::array kFamilyFitters{fit_streaming, fit_rows,    fit_gemm,   fit_attention,
                                    fit_experts,   fit_clblast, fit_clblast};

std::pair<FittedFamily, KernelKind> fit_key(const Gpu& gpu, const Kernel& kernel) {
  if (const auto* gemm = std::get_if<Gemm>(&kernel)) return {FittedFamily::gemm, kind_of(gpu, *gemm)};
  if (const auto* attention = std::get_if<Attention>(&kernel))
    return {FittedFamily::attention, kind_of(gpu, *attention)};
  if (const auto* layer = std::get_if<Experts>(&kernel)) return {FittedFamily::experts, kind_of(gpu, *layer)};
  if (const auto* tuned = std::get_if<Clblast>(&kernel))
    return {is_xgemm(*tuned) ? FittedFamily::xgemm : FittedFamily::tiled, {}};
  const KernelKind kind = kind_of(gpu, std::get<Streaming>(kernel));
  if (kind.form == KernelForm::plain) return {FittedFamily::streaming, {}};
  return {FittedFamily::rows, kind};
}

// Within a family the longest table goes first, so that short ones can start from its fit.
std::map<FittedFamily, std::vector<KernelTable>> tables_by_family(const Gpu& gpu, const KernelTimings& rows) {
  std::map<std::pair<FittedFamily, KernelKind>, KernelTimings> by_key;
  for (const auto& row : rows) by_key[fit_key(gpu, row.kernel)].push_back(row);
  std::map<FittedFamily, std::vector<KernelTable>> families;
  for (auto& [key, of_key] : by_key) families[key.first].push_back({key.second, std::move(of_key)});
  for (auto& entry : families)
    std::ranges::stable_sort(entry.second, std::greater{}, [](const KernelTable& table) { return table.rows.size(); });
  return families;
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

// The architecture's own GPU if the file may be of that one, and otherwise the product that it describes.
std::string shipped_model_of(const MeasuredOn& measured) {
  if (measured.arch.empty() && measured.product.empty()) return "";
  for (const auto& name : shipped_model_names()) {
    if (is_same_gpu(measured, read_gpu(load_model_file(name)))) return name;
  }
  return is_shipped("models", measured.arch) ? measured.arch : "";
}

std::string model_named_by_rows(const Measurements& measurements) {
  std::map<MeasuredOn, int> rows;
  for (const auto& row : measurements.kernels) ++rows[row.gpu];
  for (const auto& kernel : measurements.profiles) ++rows[kernel.gpu];
  std::string best;
  int most = 0;
  for (const auto& [gpu, count] : rows) {
    if (const std::string name = shipped_model_of(gpu); !name.empty() && count > most) {
      std::tie(best, most) = std::pair(name, count);
    }
  }
  for (const auto& entry : rows) {
    if (const std::string& arch = entry.first.arch; best.empty() && !arch.empty()) {
      fail(
          "the measurements were taken on {0}, which has no shipped model; copy the gpu.json of {1}, give it the "
          "arch {0} and its figures, and name it with --model",
          printable(arch), nearest_architecture(arch, false));
    }
  }
  // CLBlast's database covers many GPUs, so it names a model only if just one of them has one.
  std::set<std::string> listed;
  for (const auto& entry : measurements.clblast) listed.insert(plain_arch(entry.arch));
  std::erase_if(listed, [](const std::string& arch) { return !is_shipped("models", arch); });
  return best.empty() && listed.size() == 1 ? *listed.begin() : best;
}

}  // namespace

// Where the rows name only an architecture, the topology may tell the product.
std::string model_named_by_kernels(const CalibrationRequest& request, const Measurements& measurements) {
  CalibrationRequest named = request;
  named.model = model_named_by_rows(measurements);
  const std::string product = is_shipped("models", named.model) ? model_named_by_topology(named, measurements) : "";
  return !product.empty() && load_model_file(product).arch() == named.model ? product : named.model;
}

void calibrate_kernels(const CalibrationInput& input, Json& document, Calibration& result) {
  KernelModel model = read_kernel_model(input.base);
  if (model.gpu.inherits_fits || std::ranges::any_of(input.what_ifs, changes_every_gpu)) mark_inherited(model);
  const std::string device = input.request.device.empty() ? model.gpu.product : input.request.device;
  const bool took_parameters = take_clblast_parameters(input.measurements.clblast, device, model, result);
  const UsableRows usable = usable_rows(input.measurements, model, took_parameters, result.warnings);

  if (!usable.profiles.empty()) fit_profiles(usable.profiles, !input.request.drop_named, model, result);
  for (const auto& [family, tables] : tables_by_family(model.gpu, usable.timings)) {
    const std::vector<Assessment> assessments = kFamilyFitters.at(static_cast<std::size_t>(family))(tables, model);
    for (std::size_t i = 0; i < tables.size(); ++i) {
      warn_of_poor_fit(tables[i].rows, assessments[i], result.warnings);
      result.fits.push_back(assessments[i].summary);
      if (const auto scaling = tables[i].kind.scaling)
        result.notes.push_back(
            fmt::format("The {} fit answers to --scaling {}.", assessments[i].summary.name, name_of(*scaling)));
    }
  }
  document["gpu"].erase("inherits_fits");
  write_gpu_changes(model.gpu, "measured in a counter profile", document);
  write_kernel_model(model, "fitted", document["kernels"]);
}

}  // namespace ringcast
