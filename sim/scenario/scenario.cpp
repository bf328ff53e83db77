#include "sim/scenario/scenario.h"

#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "sim/core/files.h"
#include "sim/core/text.h"
#include "sim/scenario/overlay.h"
#include "sim/scenario/system_section.h"

namespace ringcast {
namespace {

constexpr std::size_t kMostAxisValues = 100'000;
constexpr std::size_t kMostAxes = 32;
constexpr const char* kSizesPath = "workload.collective.sizes";

// {"from", "to", and "step" or "factor"} as a list. The two ends may share a unit, as in "50%" to "100%".
Json range_values(const JsonView& range) {
  range.allow_only({"from", "to", "step", "factor"});
  const auto from = number_with_unit(range["from"].text());
  const auto to = number_with_unit(range["to"].text());
  if (!from || !to || from->unit != to->unit || from->number > to->number) {
    fail_at(range.place(), "'from' and 'to' must be numbers in one unit, the smaller first");
  }
  const auto step = number_with_unit(range.find("step") ? range["step"].text() : "1");
  const double factor = range.find("factor") ? range["factor"].number() : 0;
  if (range.find("factor") && (range.find("step") || factor <= 1 || from->number <= 0)) {
    fail_at(range.place(), "a 'factor' must be above 1, with 'from' above 0 and no 'step'");
  }
  if (!step || step->number <= 0 || (!step->unit.empty() && step->unit != from->unit)) {
    fail_at(range.place(), "'step' must be a positive number in the unit of 'from'");
  }
  Json values = Json::array();
  for (int i = 0; values.size() <= kMostAxisValues; ++i) {
    const double value = factor > 0 ? from->number * std::pow(factor, i) : from->number + i * step->number;
    if (!(value <= to->number + 1e-12 * std::abs(to->number))) break;
    const std::string text = text_of(value, 12);
    values.push_back(from->unit.empty() ? Json::parse(text) : Json(text + from->unit));
  }
  return values;
}

std::string axis_name(const std::string& path) {
  if (path.starts_with("system.set.")) return path.substr(11);
  return path.substr(path.rfind('.') + 1);
}

// Replaces ranges by lists in `sweep`, which `view` shows.
std::vector<Axis> read_axes(const JsonView& view, Json& sweep) {
  if (sweep.size() > kMostAxes) fail_at(view.place(), "has more than the limit of {} keys", kMostAxes);
  std::vector<Axis> axes;
  for (const auto& [path, values] : view.members()) {
    const auto keys = split(path, ".[]");
    if (keys.empty() || keys.size() > kDeepestJson || (keys[0] != "system" && keys[0] != "workload")) {
      std::vector<std::string> known{"workload.collective.kind", kSizesPath};
      for (const std::string& key : system_keys()) known.push_back("system." + key);
      const bool lacks_section = std::count(system_keys().begin(), system_keys().end(), path) > 0;
      fail_at(view.place(), "'{}' is not a path into system or workload{}", path,
              suggestion(lacks_section ? "system." + path : path, known));
    }
    if (values.is_object()) sweep[path] = range_values(values);
    if (!values.is_array() || sweep[path].empty()) fail_at(values.place(), "must be a list of values, or a range");
    if (sweep[path].size() > kMostAxisValues)
      fail_at(values.place(), "has more than the limit of {} values", kMostAxisValues);
    Axis& axis = axes.emplace_back(Axis{path, axis_name(path)});
    for (const Json& value : sweep[path]) axis.values.push_back(field_value_of(value));
  }
  for (Axis& axis : axes) {
    const auto alike = [&](const Axis& other) { return axis_name(other.path) == axis_name(axis.path); };
    if (std::count_if(axes.begin(), axes.end(), alike) > 1) axis.name = axis.path;
  }
  return axes;
}

void read_variants(const JsonView& variants, Scenario& scenario) {
  for (const auto& [name, variant] : variants.members()) {
    if (name == "base" || trim(name).empty()) fail_at(variants.place(), "a variant needs a name other than 'base'");
    variant.allow_only({"system", "workload", "description"});
    if (const auto system = variant.find("system")) system->allow_only(system_keys());
    if (const auto workload = variant.find("workload")) workload->allow_only(workload_kinds());
    for (const Axis& axis : scenario.axes) {
      if (!variant_sets(variant.json(), axis.path)) continue;
      warn(scenario.warnings, "{}: the sweep overrides its {}", variant.place().text(), axis.path);
    }
    scenario.variants.push_back(name);
  }
}

bool names_the_size(const std::string& name) {
  return name == "size" || name == "sizes" || name == "bytes" || name == kSizesPath;
}

// To rank within each size, each becomes a point of its own.
void sweep_sizes_if_ranked(const JsonView& root, Json& document) {
  const auto rank = root.find("rank"), sweep = root.find("sweep");
  const auto within = rank ? rank->find("within") : std::nullopt;
  if (!within || std::ranges::none_of(texts_in(*within), names_the_size) || (sweep && sweep->find(kSizesPath))) return;
  const auto collective = root["workload"].find("collective");
  if (!collective) fail_at(within->place(), "only a 'collective' workload has sizes to rank within");
  const std::vector<std::string> labels = size_labels_in(*collective);
  document["sweep"][kSizesPath] = labels;
}

RankRule read_rank_rule(const Scenario& scenario) {
  RankRule rule;
  for (std::size_t i = 0; i < scenario.axes.size() && scenario.variants.size() > 1; ++i) rule.within.push_back(i);
  const auto rank = scenario.root().find("rank");
  if (!rank) return rule;
  rank->allow_only({"lowest", "highest", "within"});
  if (rank->find("lowest") && rank->find("highest")) fail_at(rank->place(), "give 'lowest' or 'highest', not both");
  rule.highest_first = rank->find("highest").has_value();
  const auto by = rank->find(rule.highest_first ? "highest" : "lowest");
  rule.stated = by.has_value();
  if (by) rule.by = by->text();
  const auto within = rank->find("within");
  if (!within) return rule;
  std::vector<std::string> paths;
  paths.reserve(scenario.axes.size());
  for (const Axis& axis : scenario.axes) paths.push_back(axis.path);
  rule.within.clear();
  for (const std::string& name : texts_in(*within)) {
    const auto found = std::find_if(scenario.axes.begin(), scenario.axes.end(), [&](const Axis& axis) {
      return axis.name == name || axis.path == name || (axis.path == kSizesPath && names_the_size(name));
    });
    if (found == scenario.axes.end()) fail_at(within->place(), "'{}' is not swept{}", name, suggestion(name, paths));
    rule.within.push_back(found - scenario.axes.begin());
  }
  return rule;
}

// Expands each variant at each value of each axis, with the other axes at their first.
std::vector<std::string> read_every_value(const Scenario& scenario) {
  std::set<std::string> paths;
  const auto expand = [&](std::size_t point) {
    for (const std::string& path : expand_point(scenario, point).files.paths) paths.insert(path);
  };
  const std::size_t each_variant = scenario.point_count() / scenario.variants.size();
  for (std::size_t first = 0; first < scenario.point_count(); first += each_variant) {
    expand(first);
    std::size_t stride = each_variant;
    for (const Axis& axis : scenario.axes) {
      stride /= axis.values.size();
      for (std::size_t step = 1; step < axis.values.size(); ++step) expand(first + step * stride);
    }
  }
  return {paths.begin(), paths.end()};
}

}  // namespace

std::size_t Scenario::point_count() const {
  std::size_t count = variants.size();
  for (const Axis& axis : axes) count = std::min(count * axis.values.size(), kMostPoints + 1);
  return count;
}

Coordinates coordinates_of(const Scenario& scenario, std::size_t point) {
  std::vector<std::size_t> steps(scenario.axes.size());
  for (std::size_t i = steps.size(); i-- > 0; point /= scenario.axes[i].values.size()) {
    steps[i] = point % scenario.axes[i].values.size();
  }
  return {point, steps};
}

Fields point_fields(const Scenario& scenario, std::size_t point) {
  const Coordinates at = coordinates_of(scenario, point);
  Fields fields{{"variant", scenario.variants[at.variant]}};
  for (std::size_t i = 0; i < at.steps.size(); ++i) {
    fields.push_back({scenario.axes[i].name, scenario.axes[i].values[at.steps[i]]});
  }
  return fields;
}

std::string point_name(const Scenario& scenario, std::size_t point) {
  const Fields fields = point_fields(scenario, point);
  std::vector<std::string> parts;
  if (scenario.variants.size() > 1 || scenario.axes.empty()) parts.push_back(text_of(fields[0].value));
  for (std::size_t i = 1; i < fields.size(); ++i) parts.push_back(fields[i].name + "=" + text_of(fields[i].value));
  return join(parts, ", ");
}

Scenario read_scenario(const std::string& file) { return parse_scenario(read_text(file, kLargestScenario), file); }

Scenario parse_scenario(std::string_view text, const std::string& file) {
  const auto document = std::make_shared<Json>(parse_json(text, file));
  Scenario scenario{.file = file, .variants = {"base"}, .document = document};
  const JsonView root = scenario.root();
  if (root.find("version")) root.version(kScenarioVersion);
  root.allow_only({"$schema", "version", "title", "description", "system", "workload", "variants", "sweep", "rank",
                   "expect", "baseline", "validate"});
  root.version(kScenarioVersion);
  if (const auto title = root.find("title")) scenario.title = title->text();
  if (const auto system = root.find("system")) system->allow_only(system_keys());
  if (const auto baseline = root.find("baseline")) baseline->allow_only({"file", "tolerance", "faster_fails"});
  sweep_sizes_if_ranked(root, *document);
  if (const auto sweep = root.find("sweep")) scenario.axes = read_axes(*sweep, (*document)["sweep"]);
  if (const auto variants = root.find("variants")) read_variants(*variants, scenario);
  if (scenario.point_count() > kMostPoints) fail_at({file}, "has more than the limit of {} points", kMostPoints);
  scenario.rank = read_rank_rule(scenario);
  scenario.inputs = read_every_value(scenario);
  return scenario;
}

Point expand_point(const Scenario& scenario, std::size_t point) {
  const Json& document = *scenario.document;
  const Coordinates at = coordinates_of(scenario, point);
  Json merged{{"system", document.value("system", Json::object())}};
  if (document.contains("workload")) merged["workload"] = document["workload"];
  normalise_system(merged["system"]);
  if (at.variant > 0) apply_variant(merged, document["variants"][scenario.variants[at.variant]]);
  for (std::size_t i = 0; i < at.steps.size(); ++i) {
    const std::string& path = scenario.axes[i].path;
    at_place({scenario.file + ": sweep." + path},
             [&] { apply_swept(merged, path, document["sweep"][path][at.steps[i]]); });
  }
  const bool plain = at.variant == 0 && at.steps.empty();
  const JsonView view(merged,
                      plain ? scenario.file : fmt::format("{} ({})", scenario.file, point_name(scenario, point)));
  InputFiles files{std::filesystem::path(scenario.file).parent_path()};
  return {read_system_section(view["system"], files), read_workload(view["workload"], files), files};
}

}  // namespace ringcast
