#include "sim/device/step_model.h"

#include <cmath>
#include <nlohmann/json.hpp>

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

constexpr StepTerm kStepTerms[] = {{"matrix_factor", &StepTerms::matrix_factor, "ratio", 20, 0.12},
                                   {"attention_factor", &StepTerms::attention_factor, "ratio", 20, 0.2},
                                   {"expert_factor", &StepTerms::expert_factor, "ratio", 20, 0.3},
                                   {"pass_factor", &StepTerms::pass_factor, "ratio", 20, 0.25},
                                   {"sustained_slowdown", &StepTerms::sustained_slowdown, "ratio", 1, 0},
                                   {"pace_spread", &StepTerms::pace_spread, "ratio", 1, 0.5},
                                   {"host_time_per_kernel", &StepTerms::host_us_per_kernel, "us", 1e4, 0.4},
                                   {"host_time_per_step", &StepTerms::host_us_per_step, "us", 1e8, 0.7},
                                   {"host_time_per_sequence", &StepTerms::host_us_per_sequence, "us", 1e6, 0.7}};

std::map<std::string, std::set<std::string>> words_by_key(const JsonView& object) {
  std::map<std::string, std::set<std::string>> words;
  for (const auto& [key, list] : object.members()) {
    for (const JsonView& word : list.items()) words[key].insert(word.text());
  }
  return words;
}

}  // namespace

std::span<const StepTerm> step_terms() { return kStepTerms; }

void read_step_terms(const JsonView& terms, StepTerms& into) {
  std::vector<std::string> names;
  for (const StepTerm& term : kStepTerms) {
    const auto entry = terms.find(names.emplace_back(term.name));
    if (!entry) continue;
    const double value = into.*term.member = model_number(*entry, term.unit);
    if (value > term.most) fail_at(entry->place(), "must be at most {}", term.most);
    if (value == 0 && StepTerms{}.*term.member > 0) fail_at(entry->place(), "must be above 0");
  }
  terms.allow_only(names);
}

MeasuredSteps read_measured_steps(const JsonView& measured) {
  measured.allow_only({"steps", "seen", "ranks", "band", "expert_band", "correction"});
  const double band = model_number(measured["band"], "ratio");
  return {static_cast<int>(measured["steps"].integer(1, INT32_MAX)),
          words_by_key(measured["seen"]),
          static_cast<int>(measured["ranks"].integer(1, INT32_MAX)),
          band,
          measured.find("expert_band") ? model_number(measured["expert_band"], "ratio") : band,
          measured.find("correction") ? model_number(measured["correction"], "ratio") : 0};
}

Json json_of(const MeasuredSteps& measured) {
  constexpr const char* kSource = "holds four of five steps that were left out of the fit";
  Json json{{"steps", measured.count},
            {"seen", measured.seen},
            {"ranks", measured.ranks},
            {"band", model_entry(measured.band, "ratio", kSource)}};
  if (measured.expert_band != measured.band) json["expert_band"] = model_entry(measured.expert_band, "ratio", kSource);
  if (measured.correction > 0)
    json["correction"] = model_entry(measured.correction, "ratio", "the mean error before the fit");
  return json;
}

// Models of version 1 have three terms directly in the section. Two of those were fitted on the default framework.
StepTerms terms_in_model(const ModelFile& model, const std::string& framework, StepTerms terms) {
  const auto section = model.root().find("steps");
  if (!section) return terms;
  if (const auto entry = section->find("sustained_slowdown")) terms.sustained_slowdown = step_ratio(*entry);
  if (framework == default_fact("framework")) {
    if (const auto entry = section->find("pace_spread")) terms.pace_spread = step_ratio(*entry);
    if (const auto entry = section->find("eager_slowdown")) terms.pass_factor = 1 + step_ratio(*entry);
  }
  const auto frameworks = section->find("frameworks");
  if (const auto own = frameworks ? frameworks->find(framework) : std::nullopt) read_step_terms((*own)["terms"], terms);
  return terms;
}

StepModel read_step_model(const ModelFile& file) {
  StepModel model;
  if (const auto section = file.root().find("steps")) {
    section->allow_only(
        {"overlap", "frameworks", "sources", "eager_slowdown", "sustained_slowdown", "pace_spread", "measured"});
    model.overlap_measured = section->find("overlap").has_value();
    if (const auto frameworks = section->find("frameworks")) {
      for (const auto& [name, own] : frameworks->members()) {
        own.allow_only({"terms", "measured"});
        if (const auto measured = own.find("measured")) model.calibrated[name] = read_measured_steps(*measured);
      }
    }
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
double sustained_factor(const StepTerms& terms, int ranks) {
  return (1 + terms.sustained_slowdown) * (1 + terms.pace_spread * std::sqrt(2 * std::log(ranks)));
}

}  // namespace ringcast
