#include "sim/measure/collectives/collective_readers.h"

namespace ringcast {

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

void fail_on_wrong_results(const Place& place, std::string_view evidence) {
  fail_at(place,
          "this run computed wrong results ({}), so its times describe a fault; mend the machine and measure again",
          evidence);
}

std::string library_from_code(std::string_view name, std::int64_t code) {
  return code < 10000 ? fmt::format("{}-{}.{}", name, code / 1000, code / 100 % 10)
                      : fmt::format("{}-{}.{}.{}", name, code / 10000, code / 100 % 100, code % 100);
}

}  // namespace ringcast
