#include "sim/measure/collectives/collective_readers.h"

#include "sim/core/text.h"

namespace ringcast {

void CollectiveRun::take(const LogEvidence& more) {
  evidence.add(more);
  if (evidence.library.size() > library.size()) library = evidence.library;
  // What the library says that it read comes last, and so wins over what a shell exported.
  for (const bool by_library : {false, true}) {
    for (const auto& [setting, quote] : more.env) {
      if (contains(quote.text, " set ") == by_library && std::ranges::count(env, setting) == 0) env.push_back(setting);
    }
  }
}

void add_point(const CollectiveRun& settings, const CollectivePoint& point, std::size_t first, Measurements& into) {
  if (point.size.value == 0) return;
  if (point.size.value < 0 || point.size > kLargestSize || !(point.time > Duration{})) {
    fail_at({settings.place.file, point.line}, "a measurement needs a size of at most {} and a time above zero",
            to_string(kLargestSize));
  }
  const auto key = [](const CollectiveRun& run) {
    return std::tie(run.collective, run.ranks, run.nodes, run.launch, run.library, run.env, run.type, run.root,
                    run.in_place, run.devices);
  };
  auto run = std::find_if(into.collectives.begin() + first, into.collectives.end(),
                          [&](const CollectiveRun& other) { return key(other) == key(settings); });
  if (run == into.collectives.end()) run = into.collectives.insert(run, settings);
  run->points.push_back(point);
}

void fail_for_wrong_results(const CollectiveRun& settings, const Place& place, const std::string& detail,
                            std::size_t first, Measurements& into) {
  into.failed_runs.push_back(settings);
  into.failed_runs.back().failure = {RunFailure::Kind::wrong_results, {place}, detail};
  into.collectives.resize(first);
}

void warn_of_host_times(const std::string& file, std::size_t left_out, Warnings& warnings) {
  warn(warnings, "{}: its times are the host's (-C 1), so the real ones come from algbw, which is too coarse for {}",
       file, counted(left_out, "small size"));
}

}  // namespace ringcast
