#include "sim/compare/tune/measured.h"

#include "sim/collective/algorithms/choice.h"
#include "sim/compare/diagnose/findings.h"
#include "sim/compare/tune/forcing.h"
#include "sim/core/statistics.h"
#include "sim/core/text.h"
#include "sim/measure/collectives/fleet_logs.h"

namespace ringcast {
namespace {

constexpr std::size_t kMostMeasuredPoints = 2000;
constexpr double kSuspectScatter = 0.1;

// Without what only steers the library's choice.
Variables apart_from_choice(Variables variables) {
  variables.algorithms = variables.protocols = {};
  variables.min_channels = variables.max_channels = std::nullopt;
  variables.thread_bytes.clear();
  variables.override_algorithm.reset();
  variables.override_protocol.reset();
  variables.unmodelled = false;
  return variables;
}

// RCCL's older versions call themselves NCCL, so only the numbers count.
bool is_of_release(const CollectiveRun& run, const LibraryVersion& version) {
  const std::vector<std::string> parts = split(run.library, "-.");
  return parts.size() < 3 || (to_integer(parts[1]) == version.major && to_integer(parts[2]) == version.minor);
}

std::string unlike_the_job(const System& system, const Communicator& job, const CollectiveRun& run,
                           ForcedSystems& forced) {
  if (!run.collective || run.is_split || !run.unmodelled_test.empty() || run.timing != CallTiming::back_to_back)
    return "it is not a plain sweep of a named collective";
  if (run.ranks.value_or(job.size()) != job.size() || run.nodes.value_or(job.node_count()) != job.node_count())
    return fmt::format("it did not run on {} and {}", counted(job.size(), "rank"), counted(job.node_count(), "node"));
  if (is_another_gpu(run.gpu, system.gpu(0).product)) return "it is of another GPU, " + run.gpu;
  if (!is_of_release(run, system.library.version))
    return fmt::format("it ran {}, and not {}; see --library", run.library, system.library.name());
  if (run.launch.value_or(system.launch) != system.launch)
    return fmt::format("it was launched as {}", name_of(*run.launch));
  if (apart_from_choice(forced.under(run.env).variables()) != apart_from_choice(job.variables()))
    return "it set variables that the tuned job does not; give those with --env";
  return "";
}

// Wrong values under LL128 mean that this machine does not keep its writes in order, whatever the algorithm.
void bar_failed_setting(const CollectiveRun& run, ForcedSystems& forced, Searches& searches, Warnings& warnings) {
  const Communicator& communicator =
      at_place(run.place, [&]() -> const Communicator& { return forced.under(run.env); });
  const Variables &own = communicator.variables(), &of_job = searches.front().communicator().variables();
  if (own.algorithms == of_job.algorithms && own.protocols == of_job.protocols)
    return warn(warnings, "{}: this run failed, and forced no algorithm or protocol; diagnose it before you tune",
                run.place.text());
  const Choice choice = at_place(run.place, [&] {
    return choose_as_library(communicator,
                             {.collective = run.collective.value_or(Collective::all_reduce), .size = gib(1)});
  });
  const bool bars_protocol =
      run.failure && run.failure->kind == RunFailure::Kind::wrong_results && choice.protocol == Protocol::ll128;
  for (SettingSearch& search : searches) {
    for (const Algorithm algorithm : kTunedAlgorithms) {
      if (bars_protocol || algorithm == choice.algorithm) search.bar(algorithm, choice.protocol);
    }
  }
  warn(warnings, "{}: this run failed, so no rule picks {}{}; the library may still do so by itself", run.place.text(),
       bars_protocol ? "" : fmt::format("{} with ", name_of(choice.algorithm)), name_of(choice.protocol));
}

struct Repeats {
  Choice choice;
  std::vector<double> times;
  Place place;  // of the last

  // The standard deviation of their logarithms; 0 for a single one.
  double scatter() const {
    const double median = quantile(times, 0.5);
    double squares = 0;
    for (const double time : times) squares += std::pow(std::log(time / median), 2);
    return std::sqrt(squares / std::max<std::size_t>(1, times.size() - 1));
  }
};

using RepeatsByCall = std::map<std::tuple<Collective, Bytes, Setting>, Repeats>;

void add_repeats(const CollectiveRun& run, const Communicator& communicator, const Searches& searches,
                 RepeatsByCall& all) {
  for (const SettingSearch& search : searches) {
    for (const CollectivePoint& point : run.points) {
      const Call call = search.call_of(point.size);
      if (call.collective != run.collective || call.size == Bytes{}) continue;
      const Choice choice = choose_as_library(communicator, call);
      Repeats& repeats = all[{call.collective, call.size, {choice.algorithm, choice.protocol, choice.channels}}];
      repeats.choice = choice;
      repeats.times.push_back(point.time.value);
      repeats.place = run.place;
    }
  }
}

// Repeats count by their median. Few of them may agree by luck, so none is taken as steadier than is usual among all.
void observe_all(const RepeatsByCall& all, Searches& searches, Beliefs& beliefs, Warnings& warnings) {
  std::vector<double> scatters;
  const Repeats* worst = &all.begin()->second;
  for (const auto& [call, repeats] : all) {
    if (repeats.times.size() > 1) scatters.push_back(repeats.scatter());
    if (repeats.scatter() > worst->scatter()) worst = &repeats;
  }
  if (worst->scatter() > kSuspectScatter) {
    warn(warnings,
         "{}: runs of this setting scatter by {:.0f}%; the machine is noisy, or some logs do not show their variables",
         worst->place.text(), 100 * worst->scatter());
  }
  const double usual = scatters.empty() ? 0 : quantile(scatters, 0.5);
  for (SettingSearch& search : searches) {
    for (const auto& [call, repeats] : all) {
      if (std::get<Collective>(call) != search.call_of({}).collective) continue;
      beliefs.observe(search.believed(std::get<Bytes>(call), repeats.choice), seconds(quantile(repeats.times, 0.5)),
                      std::max(usual, repeats.scatter()) / std::sqrt(repeats.times.size()));
    }
  }
}

}  // namespace

std::size_t take_measurements(const System& system, const std::vector<std::string>& files, Searches& searches,
                              Beliefs& beliefs, Warnings& warnings) {
  const FleetLogs logs = read_fleet_logs(files);
  ForcedSystems forced(system);
  Warnings left_out;
  for (const UnreadLog& log : logs.unread) warn(left_out, "{}", log.error);
  RepeatsByCall all;
  for (const CollectiveRun& run : logs.measurements.collectives) {
    const std::string unlike =
        at_place(run.place, [&] { return unlike_the_job(system, searches.front().communicator(), run, forced); });
    if (unlike.empty())
      add_repeats(run, forced.under(run.env), searches, all);
    else
      warn(left_out, "{}: this run is left out: {}", run.place.text(), unlike);
  }
  for (const CollectiveRun& run : logs.measurements.failed_runs) bar_failed_setting(run, forced, searches, left_out);
  if (all.empty())
    fail("no measurement is of this job and these collectives{}", left_out.empty() ? "" : "; " + left_out[0]);
  if (all.size() > kMostMeasuredPoints)
    fail("{} measured points are past the limit of {}", all.size(), kMostMeasuredPoints);
  warnings.insert(warnings.end(), logs.measurements.warnings.begin(), logs.measurements.warnings.end());
  warnings.insert(warnings.end(), left_out.begin(), left_out.end());
  observe_all(all, searches, beliefs, warnings);
  return all.size();
}

}  // namespace ringcast
