#include "sim/device/step_model.h"

#include <cmath>

#include "sim/core/facts.h"

namespace ringcast {
namespace {

constexpr double kMostTaken = 0.8;  // by one collective

double step_ratio(const JsonView& entry) {
  const double value = model_number(entry, "ratio");
  if (value >= 1) fail_at(entry.place(), "must be below 1");
  return value;
}

void read_overlap_terms(const JsonView& overlap, StepModel& model) {
  overlap.allow_only({"displacement", "interference", "channel_drag"});
  model.displacement = step_ratio(overlap["displacement"]);
  model.interference = step_ratio(overlap["interference"]);
  model.channel_drag = step_ratio(overlap["channel_drag"]);
}

StepModel::Measured read_measured_steps(const JsonView& steps) {
  steps.allow_only({"band", "ranks", "tp", "pp"});
  const auto most = [&](const char* key) { return static_cast<int>(steps[key].integer(1, INT32_MAX)); };
  return {step_ratio(steps["band"]), most("ranks"), most("tp"), most("pp")};
}

}  // namespace

StepModel read_step_model(const ModelFile& file) {
  StepModel model;
  if (const auto section = file.root().find("steps")) {
    section->allow_only({"overlap", "eager_slowdown", "sustained_slowdown", "pace_spread", "measured"});
    if (const auto entry = section->find("sustained_slowdown")) model.sustained_slowdown = step_ratio(*entry);
    if (const auto entry = section->find("pace_spread")) model.pace_spread = step_ratio(*entry);
    if (const auto entry = section->find("measured")) model.measured = read_measured_steps(*entry);
    if (const auto entry = section->find("eager_slowdown")) model.eager_slowdown = step_ratio(*entry);
    model.overlap_measured = section->find("overlap").has_value();
  }
  const ModelFile measured = model.overlap_measured ? file : load_model_file(default_fact("overlap"));
  read_overlap_terms(measured.root()["steps"]["overlap"], model);
  return model;
}

double share_taken(const StepModel& model, const Gpu& gpu, int channels, double memory_share) {
  const double held = static_cast<double>(channels) / gpu.compute_units;
  return std::min(kMostTaken, held + model.displacement + model.interference * memory_share);
}

// The largest of n normal draws grows as the root of 2 ln n.
double sustained_factor(const StepModel& model, int ranks) {
  return (1 + model.sustained_slowdown) * (1 + model.pace_spread * std::sqrt(2 * std::log(ranks)));
}

}  // namespace ringcast
