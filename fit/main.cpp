// The fits of the shipped collective models and frameworks, and their scores. The scripts/fit-* run it.
//
//   ringcast-fit fit RUNS.csv MEASUREMENTS ROOT [MACHINE]    rewrites ROOT/models and ROOT/facts, leaving MACHINE out
//   ringcast-fit score RUNS.csv MEASUREMENTS ROOT [MACHINE]  predicts MACHINE, or all, with the models in ROOT
//   ringcast-fit frameworks MEASUREMENTS ROOT STEPS.csv...   rewrites ROOT/facts/frameworks
#include <cstdio>

#include "fit/frameworks.h"
#include "fit/open_runs.h"
#include "fit/parts.h"
#include "sim/core/data_folder.h"

namespace ringcast {
namespace {

void fit_without(const std::string& left_out, const std::vector<OpenSeries>& all, const std::filesystem::path& root) {
  std::map<std::string, RunGatherer> machines;
  for (const OpenSeries& series : all) {
    if (series.is_fitted && series.machine != left_out)
      machines[series.machine].add(series.options, series.request, series.measured);
  }
  Parts parts;
  std::vector<std::unique_ptr<SampledSystem>> samples;
  std::vector<FittedSystem> systems;
  for (const auto& [name, runs] : machines) {
    std::map<const CostParameter*, int> site;
    for (auto& each : runs.sampled())
      systems.push_back(parts.with_offsets(*samples.emplace_back(std::move(each)), site));
  }
  for (const std::string& line : parts.write(fit_offsets(parts.offsets(), systems), root))
    fmt::print(stderr, "warning: {}\n", line);
}

void print_predictions(const OpenSeries& series) {
  CollectiveRequest request = series.request;
  for (const CollectivePoint& point : series.measured.points) request.sizes.push_back(point.size);
  const System system(series.options);
  const std::vector<CollectiveResult> results = predict_collective(system, system.communicator(), request).results;
  for (std::size_t i = 0; i < results.size(); ++i) {
    const CollectiveResult& result = results[i];
    const double time = result.time.us();
    fmt::print("{},{},{} {},{:.0f},{:.2f},{:.2f},{:.2f},{:.2f},{} {} {}\n", series.kind, series.machine, series.run,
               name_of(request.collective), result.size.value, series.measured.points[i].time.us(), time,
               time * result.trust.low(), time * result.trust.high(), name_of(result.choice.algorithm),
               name_of(result.choice.protocol), result.choice.channels);
  }
}

void run(const std::vector<std::string>& arguments) {
  if (arguments.size() >= 4 && arguments[0] == "frameworks") {
    preferred_data_root() = arguments[2];
    return fit_frameworks({arguments.begin() + 3, arguments.end()}, arguments[1], arguments[2]);
  }
  if (arguments.size() < 4 || arguments.size() > 5 || (arguments[0] != "fit" && arguments[0] != "score"))
    fail(
        "usage: ringcast-fit fit|score RUNS.csv MEASUREMENTS ROOT [MACHINE], or frameworks MEASUREMENTS ROOT "
        "STEPS.csv...");
  preferred_data_root() = arguments[3];
  const std::string machine = arguments.size() > 4 ? arguments[4] : "";
  const std::vector<OpenSeries> all = read_open_series(arguments[1], arguments[2]);
  if (!machine.empty() && std::ranges::count(all, machine, &OpenSeries::machine) == 0)
    fail_at({arguments[1]}, "lists no machine {}", machine);
  if (arguments[0] == "fit") return fit_without(machine, all, arguments[3]);
  for (const OpenSeries& series : all) {
    if (machine.empty() || series.machine == machine) print_predictions(series);
  }
}

}  // namespace
}  // namespace ringcast

int main(int count, char** words) {
  try {
    ringcast::run({words + 1, words + count});
    return 0;
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "ringcast-fit: %s\n", error.what()));
    return 2;
  }
}
