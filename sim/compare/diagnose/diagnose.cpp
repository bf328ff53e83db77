#include "sim/compare/diagnose/diagnose.h"

#include <set>

#include "sim/compare/diagnose/topology_difference.h"
#include "sim/core/statistics.h"
#include "sim/core/text.h"
#include "sim/measure/collectives/collective_readers.h"
#include "sim/predict/measured_system.h"
#include "sim/topology/host/faults.h"
#include "sim/topology/host/topology_xml.h"

namespace ringcast {
namespace {

// A slow run goes "at one link's rate" if its bus bandwidth is between these shares of what one link achieves.
constexpr double kOneLinkLeast = 0.75, kOneLinkMost = 1.1;
// Without a band, causes are still offered for a run that is this much slower than predicted.
constexpr double kWorthExplaining = 1.25;

// What runs of one system, collective and list of sizes share.
struct Baseline {
  Baseline(const SystemOptions& options, const CollectiveRequest& request)
      : system(std::make_shared<System>(options)),
        communicator(system->communicator()),
        prediction(predict_collective(*system, communicator, request)),
        search(options, request) {}

  std::shared_ptr<const System> system;
  Communicator communicator;
  CollectivePrediction prediction;
  CauseSearch search;
  std::vector<std::size_t> runs;
};

std::optional<double> parse_band(const std::string& text) {
  if (text.empty()) return std::nullopt;
  const double band = at_place({"--tolerance"}, [&] { return parse_share(text); });
  if (band == 0 || band > 10) fail_at({"--tolerance"}, "must be above 0% and up to 1000%, not {}", text);
  return band;
}

// In order of size, with the median of a size that was timed more than once.
CollectiveRun with_distinct_sizes(CollectiveRun run) {
  std::map<Bytes, std::vector<double>> times;
  for (const CollectivePoint& point : run.points) times[point.size].push_back(point.time.value);
  if (times.size() > kMostSizes) fail_at(run.place, "the run has more than {} sizes", kMostSizes);
  run.points.clear();
  for (const auto& [size, values] : times) run.points.push_back({size, seconds(lower_median(values))});
  return run;
}

std::string baseline_key(const SystemOptions& options, const CollectiveRequest& request) {
  std::string key = fmt::format("{}|{}|{}|{}|{}|{}|{}|{}|{}", options.nodes, options.gpus, options.launch,
                                options.library, join(options.env, "|"), name_of(request.collective),
                                name_of(request.type), request.root, request.in_place);
  for (const Bytes size : request.sizes) key += fmt::format("|{}", size.value);
  return key;
}

std::vector<LinkDiagnosis> diagnose_each_table(const SystemOptions& options, const std::vector<LinkRate>& rates) {
  if (rates.empty()) return {};
  const System system(options);
  std::map<std::string, std::vector<LinkRate>> by_file;
  for (const LinkRate& rate : rates) by_file[rate.place.file].push_back(rate);
  std::vector<LinkDiagnosis> tables;
  tables.reserve(by_file.size());
  for (const auto& [file, entries] : by_file) tables.push_back(diagnose_links(system, entries));
  return tables;
}

// The variables that a log reports are part of its prediction, so a harmful one would pass unseen.
void note_costly_variables(const CollectiveRun& run, RunDiagnosis& diagnosis) {
  if (run.env.empty()) return;
  SystemOptions options = diagnosis.system->options;
  options.env.erase(options.env.begin(), options.env.begin() + run.env.size());
  CollectiveRequest request = diagnosis.request;
  request.sizes = {request.sizes.back()};
  const CollectiveResult without = predict_collective(System(options), request).results[0];
  if (diagnosis.judgement.sizes.back().predicted.time < without.time * 1.1) return;
  diagnosis.notes.push_back(fmt::format("The prediction obeys the log's {}; without that, {} would reach {}.",
                                        join(run.env, " "), to_string(without.size),
                                        to_string(without.bus_bandwidth())));
}

void note_oddities(const Communicator& communicator, RunDiagnosis& run) {
  std::vector<std::string> spikes;
  for (const JudgedSize& size : run.judgement.sizes) {
    if (size.mark == SizeMark::spike && &size != &run.judgement.sizes.back())
      spikes.push_back(to_string(size.predicted.size));
  }
  if (!spikes.empty()) {
    run.notes.push_back(fmt::format("An isolated spike at {} is left out of the verdict; a fault would repeat.",
                                    join(spikes, " and at ")));
  }
  if (run.judgement.ranges.back().range != SizeRange::large) {
    run.notes.emplace_back("No size is large enough for bandwidth alone to set its time, so a slow link could hide.");
  }
  const JudgedSize& largest = run.judgement.sizes.back();
  if (run.judgement.health == Health::slow && largest.range == SizeRange::large && largest.ratio() < largest.limit &&
      !run.judgement.ranges.back().slow) {
    run.notes.emplace_back(
        "The largest sizes are normal, so the links are sound. Debug logging, few iterations and CPU binding also slow "
        "smaller ones.");
  }
  if (communicator.size() == 1) run.notes.emplace_back("A run on one GPU uses no link.");
}

RunDiagnosis judge_run(const CollectiveRun& run, const Baseline& baseline, const CollectiveRequest& request,
                       std::optional<double> tolerance) {
  const bool staged = baseline.communicator.staged || !baseline.communicator.situation.gdr;
  std::vector<JudgedSize> sizes;
  sizes.reserve(run.points.size());
  for (const CollectiveResult& result : baseline.prediction.results) {
    sizes.push_back(size_to_judge(result, run.points[sizes.size()].time, tolerance, staged));
  }
  RunDiagnosis diagnosis{run.place, run.hosts, baseline.system, request, judge_times(std::move(sizes))};
  note_oddities(baseline.communicator, diagnosis);
  note_costly_variables(run, diagnosis);
  return diagnosis;
}

std::optional<Bandwidth> one_link_rate(const RunDiagnosis& run, const Communicator& communicator) {
  const JudgedRange& top = run.judgement.ranges.back();
  if (!top.slow || top.range != SizeRange::large || communicator.node_count() > 1 || !communicator.situation.full_mesh)
    return {};
  const CollectiveResult& predicted = run.judgement.sizes.back().predicted;
  for (const LinkUse& use : predicted.links) {
    if (use.kind != LinkKind::xgmi && use.kind != LinkKind::nvlink) continue;
    const double links = predicted.bus_bandwidth() / use.capacity;
    if (links > 1.5 && links / top.ratio >= kOneLinkLeast && links / top.ratio <= kOneLinkMost) return use.capacity;
  }
  return std::nullopt;
}

// TransferBench's table replaces the guesses about GPU links with what it measured.
void use_link_rates(const LinkDiagnosis& table, const Communicator& communicator, std::vector<SuspectLadder>& ladders) {
  Suspect measured{.kind = CauseKind::slow_link, .seen = true};
  std::vector<std::string> names;
  for (const SlowLink& link : table.slow) {
    if (!link.is_fabric || !communicator.situation.full_mesh) continue;
    names.push_back(link.name);
    measured.set.push_back(
        fmt::format("{}.bandwidth={:.0f}%", link.name, std::max(1.0, link.rate / link.normal * 100)));
  }
  if (!table.covers_the_fabric || (names.empty() && table.failed())) return;
  if (communicator.situation.fabric || names.empty()) {
    std::erase_if(ladders, [&](const SuspectLadder& ladder) {
      return ladder[0].kind == CauseKind::slow_link || (ladder[0].kind == CauseKind::dead_link && names.empty());
    });
  }
  measured.description = join(names, ", ") + ", as slow as TransferBench found";
  if (!names.empty()) ladders.push_back({measured});
}

// Of the causes that fit alike, only this one has a reason to land on one link's rate.
void prefer_one_ring(std::vector<Cause>& causes) {
  std::stable_partition(causes.begin(), causes.end(),
                        [](const Cause& cause) { return cause.tied && cause.suspect.kind == CauseKind::one_ring; });
}

// A fault that the dump or TransferBench shows settles a tie with guesses.
void prefer_what_was_seen(std::vector<Cause>& causes) {
  const auto guesses = std::stable_partition(causes.begin(), causes.end(),
                                             [](const Cause& cause) { return cause.tied && cause.suspect.seen; });
  const auto seen = guesses - causes.begin();
  if (seen == 0) return;
  std::for_each(seen == 1 ? causes.begin() : guesses, causes.end(), [](Cause& cause) { cause.tied = false; });
}

void find_causes(const Diagnosis& diagnosis, bool same_node_as_table, Baseline& baseline, RunDiagnosis& run) {
  const System& system = *baseline.system;
  CollectiveRequest largest = run.request;
  largest.sizes = {largest.sizes.back()};
  largest.all_links = true;
  std::vector<SuspectLadder> ladders = list_suspects(
      system.cluster, baseline.communicator, predict_collective(system, baseline.communicator, largest).results[0],
      !system.options.launch.empty());
  if (same_node_as_table) use_link_rates(diagnosis.links[0], baseline.communicator, ladders);
  if (system.options.topology != diagnosis.topology) {
    ladders.push_back({{.kind = CauseKind::topology,
                        .description = "what the dump lacks",
                        .topology = diagnosis.topology,
                        .seen = true}});
  }
  run.causes = baseline.search.rank(ladders, run.judgement);
  run.one_link = one_link_rate(run, baseline.communicator);
  if (run.one_link) prefer_one_ring(run.causes);
  prefer_what_was_seen(run.causes);
  if (!run.causes.empty() && run.causes[0].tied) run.experiment = baseline.search.tell_apart(run.causes);
}

// Fills in what the dump lacks, and gives the machine that runs are held against.
Machine compare_dump(const DiagnoseRequest& request, SystemOptions& options, Diagnosis& diagnosis) {
  Machine machine = read_machine(request.system.topology, diagnosis.warnings);
  if (request.expect.empty()) {
    find_faults(machine, diagnosis.dump_doubts);
    return machine;
  }
  if (!options.node_types.empty())
    fail("--expect checks one dump, so it cannot go with --node-type; check each type by itself");
  Warnings of_reference;
  Machine reference = read_machine(request.expect, of_reference);
  for (const std::string& warning : of_reference) warn(diagnosis.warnings, "in the reference: {}", warning);
  diagnosis.shortfalls = shortfalls(machine, reference);
  const bool comparable =
      reference.gpus[0].ids.arch == machine.gpus[0].ids.arch && reference.gpus.size() >= machine.gpus.size();
  if (diagnosis.shortfalls.empty() || !comparable) return machine;
  options.topology = request.expect;
  return reference;
}

}  // namespace

std::string RunDiagnosis::label() const {
  if (hosts.empty()) return place.file;
  return hosts.size() <= 2 ? join(hosts, "+") : fmt::format("{} and {} more", hosts[0], hosts.size() - 1);
}

bool Diagnosis::failed() const {
  const auto fails = [](const auto& part) { return part.failed(); };
  return !shortfalls.empty() || std::any_of(links.begin(), links.end(), fails) ||
         std::any_of(runs.begin(), runs.end(), fails);
}

Diagnosis diagnose(const DiagnoseRequest& request, const Measurements& measurements) {
  for (const MeasurementSource& source : measurements.sources) {
    if (source.section != "kernels") continue;
    fail_at({source.file}, "holds kernel measurements; diagnose reads collectives and TransferBench's tables");
  }
  if (measurements.wrong_result) fail_on_wrong_results(*measurements.wrong_result, "its status is 'wrong'");
  if (measurements.collectives.empty() && measurements.link_rates.empty() && request.expect.empty()) {
    fail("nothing to diagnose; give a log, or a reference topology with --expect");
  }
  const auto tolerance = parse_band(request.tolerance);
  Diagnosis diagnosis{
      .topology = request.system.topology, .reference = request.expect, .warnings = measurements.warnings};
  SystemOptions options = request.system;
  const Machine machine = compare_dump(request, options, diagnosis);
  diagnosis.links = diagnose_each_table(options, measurements.link_rates);

  std::map<std::string, Baseline> baselines;
  std::set<std::string> hosts;
  for (const CollectiveRun& logged : measurements.collectives) {
    const CollectiveRun run = with_distinct_sizes(logged);
    SystemOptions run_options = options_for_run(run, options, machine, diagnosis.warnings);
    const CollectiveRequest asked = request_for_run(run, request.collective, diagnosis.warnings);
    const auto baseline_for = [&](const SystemOptions& system) {
      return &baselines.try_emplace(baseline_key(system, asked), system, asked).first->second;
    };
    Baseline* baseline = baseline_for(run_options);
    RunDiagnosis judged = judge_run(run, *baseline, asked, tolerance);
    // Builds differ widely, so a log that names no version may match any.
    const bool any_build = run_options.library.empty();
    for (const std::string& build : baseline->system->library.rules.other_builds) {
      if (!any_build || !judged.failed()) break;
      run_options.library = build;
      if (RunDiagnosis other = judge_run(run, *baseline_for(run_options), asked, tolerance); !other.failed()) {
        other.notes.push_back(fmt::format("The log names no library. It matches {}, and would be slow for {}.", build,
                                          baseline->system->library.name()));
        judged = std::move(other);
        baseline = baseline_for(run_options);
      }
    }
    for (const std::string& warning : baseline->prediction.warnings) warn(diagnosis.warnings, "{}", warning);
    baseline->runs.push_back(diagnosis.runs.size());
    diagnosis.runs.push_back(std::move(judged));
    hosts.insert(run.hosts.begin(), run.hosts.end());
  }

  for (auto& [key, baseline] : baselines) {
    std::vector<RunDiagnosis*> peers;
    peers.reserve(baseline.runs.size());
    for (const std::size_t run : baseline.runs) peers.push_back(&diagnosis.runs[run]);
    compare_peers(peers);
    // TransferBench names no host, so its table speaks for a run only where all is of one node.
    const bool one_node = diagnosis.links.size() == 1 && hosts.size() <= 1 && peers.size() == 1 &&
                          baseline.communicator.node_count() == 1;
    for (RunDiagnosis* run : peers) {
      const bool doubtful =
          run->judgement.health == Health::undecided && run->judgement.ranges.back().ratio > kWorthExplaining;
      if (run->failed() || doubtful) find_causes(diagnosis, one_node, baseline, *run);
    }
  }
  diagnosis.stragglers = find_stragglers(diagnosis.runs);
  return diagnosis;
}

}  // namespace ringcast
