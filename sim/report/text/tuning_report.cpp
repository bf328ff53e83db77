#include "sim/report/text/tuning_report.h"

#include <nlohmann/json.hpp>

#include "sim/collective/algorithms/choice.h"
#include "sim/core/text.h"
#include "sim/report/text/choice_text.h"
#include "sim/report/text/tuning_files.h"

namespace ringcast {
namespace {

std::string short_choice(const Choice& choice) {
  return fmt::format("{} {} {}", name_of(choice.algorithm), name_of(choice.protocol), choice.channels);
}

double saving(const TunedCall& call, Duration time) {
  return call.default_time == Duration{} ? 0 : 100 * (1 - time / call.default_time);
}

std::pair<double, double> saving_band(const TunedCall& call, Duration time) {
  return {saving(call, time * (1 + call.doubt)), saving(call, time / (1 + call.doubt))};
}

std::string tuning_note(const Tuning& tuning, const TunedCall& call) {
  const auto [least, most] = saving_band(call, call.changed ? call.time : call.rival_time);
  if (call.changed) return fmt::format("{}: {:.0f}% to {:.0f}%", call.measured ? "measured" : "predicted", least, most);
  if (call.rival) return fmt::format("in doubt: {} saves {:.0f}% to {:.0f}%", short_choice(*call.rival), least, most);
  return asks_tuner(call.usual) ? "" : "asks no tuner: " + reason_text(call.usual, tuning.library_title);
}

Json tuned_call_json(const Tuning& tuning, const TunedCall& call) {
  const auto [least, most] = call.changed ? saving_band(call, call.time) : std::pair(0.0, 0.0);
  return {{"collective", name_of(call.collective)},
          {"bytes", static_cast<std::int64_t>(call.size.value)},
          {"nodes", call.nodes},
          {"ranks", call.ranks},
          {"algorithm", name_of(call.advised.algorithm)},
          {"protocol", name_of(call.advised.protocol)},
          {"channels", call.advised.channels},
          {"time_us", six_places(call.time.us())},
          {"default_algorithm", name_of(call.usual.algorithm)},
          {"default_protocol", name_of(call.usual.protocol)},
          {"default_channels", call.usual.channels},
          {"default_time_us", six_places(call.default_time.us())},
          {"changed", call.changed},
          {"saving_percent", six_places(saving(call, call.time))},
          {"low_saving_percent", six_places(least)},
          {"high_saving_percent", six_places(most)},
          {"basis", call.measured ? "measured" : "predicted"},
          {"note", tuning_note(tuning, call)}};
}

std::vector<TunedRule> changes_in(const Tuning& tuning) {
  std::vector<TunedRule> changes = tuning.rules;
  std::erase_if(changes, [](const TunedRule& rule) { return rule.basis > TunedRule::Basis::measured; });
  return changes;
}

std::vector<std::string> tuner_steps(const Tuning& tuning, const std::string& file) {
  const std::string named = "NCCL_TUNER_CONFIG_FILE=" + shell_quoted(file);
  if (tuning.is_built_in)
    return {fmt::format("Set {} on every rank, by a path that all nodes see. It replaces the library's own tuner file.",
                        named)};
  std::vector steps{
      fmt::format("Build {}'s example tuner plugin (ext-tuner/example, or plugins/tuner/example), without any "
                  "sample constants that its pluginInit sets.",
                  tuning.library_title),
      fmt::format("Set NCCL_TUNER_PLUGIN to it, and {}, on every rank, by paths that all nodes see.", named)};
  if (!tuning.has_plugin)
    steps.push_back(
        fmt::format("The plugin ships from version 2.27, and {} may not load it; --conf needs none.", tuning.library));
  if (tuning.needs_every_rule) {
    steps.emplace_back(
        "Use the file for this job only: its last rules give groups of other sizes this job's choices, which can be "
        "several times slower than their own. To leave them to the library, delete those rules, and make the "
        "plugin's default count of channels 0 in place of 1.");
  }
  return steps;
}

std::vector<std::string> next_steps(const Tuning& tuning, const TuningFiles& files) {
  const bool changes = !changes_in(tuning).empty();
  std::vector<std::string> steps;
  if (changes)
    steps = files.tuner.empty() ? std::vector<std::string>{"Write the rules with -o tuner.csv."}
                                : tuner_steps(tuning, files.tuner);
  if (changes && !files.tuner.empty())
    steps.emplace_back("To see the rules applied, run once with NCCL_DEBUG=INFO NCCL_DEBUG_SUBSYS=TUNING.");
  if (!tuning.variables.empty()) {
    steps.push_back(fmt::format(
        "{} serves every size searched, and applies to all other calls too; {}.", join(tuning.variables, " "),
        files.conf.empty() ? "--conf writes it" : "set NCCL_CONF_FILE=" + shell_quoted(files.conf)));
  }
  if (!tuning.plan.empty()) {
    std::string how = "--plan or --commands writes them";
    if (!files.plan.empty())
      how = fmt::format("run ringcast-measure {} -o run.csv, and add --measured run.csv", shell_quoted(files.plan));
    if (!files.commands.empty())
      how = fmt::format("run sh {}, and add --measured tune-logs", shell_quoted(files.commands));
    steps.push_back(fmt::format("{} of the {} in a full sweep would confirm the rules and settle what is in doubt: {}.",
                                counted(std::ssize(tuning.plan), "measurement"), tuning.full_grid, how));
  } else if (tuning.measured_points > 0) {
    steps.push_back(
        fmt::format("After {}, no comparison is in doubt.", counted(tuning.measured_points, "measurement")));
  }
  if (tuning.lacks_ll128)
    steps.emplace_back(
        "LL128 is off here, and was not tried. If it is safe on this machine, add --env RCCL_LL128_FORCE_ENABLE=1.");
  return steps;
}

std::string tuning_json(const Tuning& tuning, const TuningFiles& files) {
  Json results = Json::array(), rules = Json::array();
  for (const TunedCall& call : tuning.results) results.push_back(tuned_call_json(tuning, call));
  for (const TunedRule& rule : changes_in(tuning)) {
    rules.push_back({{"collective", name_of(rule.collective)},
                     {"min_bytes", static_cast<std::int64_t>(rule.smallest.value)},
                     {"max_bytes", static_cast<std::int64_t>(rule.largest.value)},
                     {"nodes", *rule.nodes},
                     {"ranks", *rule.ranks},
                     {"algorithm", name_of(*rule.algorithm)},
                     {"protocol", name_of(rule.protocol)},
                     {"channels", rule.channels ? Json(*rule.channels) : Json()},
                     {"least_saving_percent", six_places(100 * rule.least_gain)},
                     {"most_saving_percent", six_places(100 * rule.most_gain)},
                     {"basis", name_of(rule.basis)}});
  }
  Json document{{"version", 1},
                {"system", tuning.description},
                {"library", tuning.library},
                {"results", results},
                {"rules", rules},
                {"variables", tuning.variables},
                {"measured_points", tuning.measured_points},
                {"planned_points", tuning.plan.size()},
                {"full_grid", tuning.full_grid}};
  if (const auto& times = tuning.step_times)
    document["step"] = {{"default_time_us", six_places(times->first.us())},
                        {"time_us", six_places(times->second.us())}};
  document["next_steps"] = next_steps(tuning, files);
  document["warnings"] = tuning.warnings;
  return json_text(document);
}

std::string tuning_csv(const Tuning& tuning) {
  Table table(1);
  const Json example = tuned_call_json(tuning, {});
  for (const auto& field : example.items()) table[0].push_back(field.key());
  for (const TunedCall& call : tuning.results) {
    auto& row = table.emplace_back();
    for (const Json& value : tuned_call_json(tuning, call))
      row.push_back(value.is_string() ? value.get<std::string>() : value.dump());
  }
  return table_csv(table);
}

// The first of several sizes that ask no tuner says why.
std::string calls_table(const Tuning& tuning) {
  Table table{{"collective", "size", "ranks", "default", "time", "advice", "time", "saves", "note"}};
  std::string last;
  for (const TunedCall& call : tuning.results) {
    const std::string note = tuning_note(tuning, call);
    const bool repeats = std::exchange(last, note) == note && !asks_tuner(call.usual) && !call.changed;
    table.push_back({std::string(name_of(call.collective)), to_string(call.size), std::to_string(call.ranks),
                     short_choice(call.usual), to_string(call.default_time),
                     call.changed ? short_choice(call.advised) : "-", call.changed ? to_string(call.time) : "-",
                     call.changed ? fmt::format("{:.0f}%", saving(call, call.time)) : "-",
                     repeats ? "likewise" : note});
  }
  return table_text(table);
}

std::string tuning_text(const Tuning& tuning, const TuningFiles& files) {
  const std::vector<TunedRule> changes = changes_in(tuning);
  const auto changed = std::ranges::count_if(
      tuning.results, [](const TunedCall& call) { return call.changed && saving_band(call, call.time).first > 0; });
  std::string text = printable(fmt::format("Tuning {} on {}", tuning.library, tuning.description)) + "\n";
  if (changed == 0 && changes.empty()) {
    text += "Keep the defaults: no other setting is faster beyond doubt.\n";
  } else if (const auto& times = tuning.step_times) {
    text += fmt::format("The step takes {} in place of {}, or {:.1f}% less.\n", to_string(times->second),
                        to_string(times->first), 100 * (1 - times->second / times->first));
  } else {
    text += fmt::format("{} of {} can be made faster beyond doubt.\n", changed,
                        counted(std::ssize(tuning.results), "call"));
  }
  if (!tuning.results.empty()) text += "\n" + calls_table(tuning);
  Table rules{{"rule", "from", "to", "ranks", "algorithm", "protocol", "channels",
               tuning.step_times ? "saves of the step" : "saves", "basis"}};
  for (const TunedRule& rule : changes) {
    rules.push_back({std::string(name_of(rule.collective)), to_string(rule.smallest), to_string(rule.largest),
                     std::to_string(*rule.ranks), std::string(name_of(*rule.algorithm)),
                     std::string(name_of(rule.protocol)), rule.channels ? std::to_string(*rule.channels) : "default",
                     gain_text(rule), std::string(name_of(rule.basis))});
  }
  if (!changes.empty()) text += "\n" + table_text(rules);
  const std::vector<std::string> steps = next_steps(tuning, files);
  if (!steps.empty()) text += "\n";
  for (const std::string& step : steps) text += "- " + printable(step) + "\n";
  return text;
}

}  // namespace

std::string tuning_report(const Tuning& tuning, const TuningFiles& files, Format format) {
  return format == Format::json  ? tuning_json(tuning, files)
         : format == Format::csv ? tuning_csv(tuning)
                                 : tuning_text(tuning, files);
}

}  // namespace ringcast
