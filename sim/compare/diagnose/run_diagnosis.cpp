#include "sim/compare/diagnose/run_diagnosis.h"

#include <set>

#include "sim/compare/diagnose/findings.h"
#include "sim/core/interruption.h"
#include "sim/core/statistics.h"
#include "sim/core/text.h"
#include "sim/device/products.h"
#include "sim/predict/measured_system.h"

namespace ringcast {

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
  std::optional<std::vector<SuspectLadder>> guesses;
  std::optional<CollectiveResult> without_variables;           // at the largest size
  std::map<std::vector<std::vector<int>>, double> contention;  // by the devices of the other groups
};

namespace {

// A slow run goes "at one link's rate" if its bus bandwidth is between these shares of what one link achieves.
constexpr double kOneLinkLeast = 0.75, kOneLinkMost = 1.1;
// Without a band, causes are still offered for a run that is this much slower than predicted.
constexpr double kWorthExplaining = 1.25;

// A fault that a log shows makes a run slow if it takes this many times the prediction, whatever the band.
constexpr double kHeldBack = 1.1;
// Past this multiple of the prediction, neither another product nor another host and build of the library excuses a
// run.
constexpr double kBeyondExcuse = 3;
// What waiting for each call may add to it: a synchronisation, a barrier and a cold start.
constexpr Duration kBlockingCall = microseconds(60);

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
  std::string key = fmt::format("{}|{}|{}|{}|{}|{}|{}|{}|{}|{}|{}", options.nodes, options.gpus, options.launch,
                                options.library, options.transport, join(options.env, "|"), join(options.set, "|"),
                                name_of(request.collective), name_of(request.type), request.root, request.in_place);
  for (const Bytes size : request.sizes) key += fmt::format("|{}", size.value);
  return key;
}

CollectiveResult with_all_links(const System& system, CollectiveRequest request) {
  request.sizes = {request.sizes.back()};
  request.all_links = true;
  return predict_collective(system, system.communicator(), request).results[0];
}

// How many times its own time the busiest link needs for all the groups of a split communicator.
double slowdown_by_other_groups(const CollectiveRun& run, const System& system, const CollectiveRequest& request) {
  std::vector<std::vector<int>> groups = run.other_groups;
  groups.push_back(run.devices);
  std::map<std::string, double> loads;
  double most = 1;
  for (const std::vector<int>& devices : groups) {
    std::vector<std::string> gpus;
    for (const int device : devices) {
      if (const auto gpu = system.cluster.machine(0).gpu_numbered(device)) gpus.push_back(fmt::format("{0}-{0}", *gpu));
    }
    SystemOptions options = system.options;
    if (gpus.size() == devices.size() && std::set(gpus.begin(), gpus.end()).size() == gpus.size())
      options.gpus = join(gpus, ",");
    for (const LinkUse& use : with_all_links(System(options), request).links)
      most = std::max(most, loads[use.name] += use.load);
  }
  return most;
}

// The algorithm or protocol that a log asks for is part of its prediction, so what it costs would pass unseen.
void note_costly_variables(const CollectiveRun& run, Baseline& baseline, RunDiagnosis& diagnosis) {
  if (!baseline.without_variables) {
    SystemOptions options = diagnosis.system->options;
    const auto is_logged = [&](const std::string& setting) { return std::ranges::count(run.env, setting) > 0; };
    baseline.without_variables = std::erase_if(options.env, is_logged) > 0
                                     ? with_all_links(System(options), diagnosis.request)
                                     : baseline.prediction.results.back();
  }
  const CollectiveResult& without = *baseline.without_variables;
  if (diagnosis.judgement.sizes.back().predicted.time < without.time * 1.1) return;
  diagnosis.notes.push_back(fmt::format("The prediction obeys the log's {}; without that, {} would reach {}.",
                                        join(diagnosis.system->options.env, " "), to_string(without.size),
                                        to_string(without.bus_bandwidth())));
}

void note_conditions(const CollectiveRun& run, double contention, std::vector<std::string>& notes) {
  if (run.timing == CallTiming::blocking) {
    notes.push_back(fmt::format("The tests waited after every call (-z), so each may take {} more than predicted.",
                                to_string(kBlockingCall)));
  }
  if (run.timing == CallTiming::grouped)
    notes.emplace_back("The tests grouped their calls (-m), so small sizes may be faster than predicted.");
  if (run.is_split) {
    notes.push_back(
        "The ranks were split into groups that ran at once, and one group is predicted." +
        (contention > 1.05 ? fmt::format(" They share links, so it may take {:.1f} times as long.", contention) : ""));
  }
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
  if (run.judgement.health == Health::slow && largest.range == SizeRange::large && largest.mark <= SizeMark::faster &&
      !run.judgement.ranges.back().slow) {
    run.notes.emplace_back(
        "The largest sizes are normal, so the links are sound. Debug logging, few iterations and CPU binding also slow "
        "smaller ones.");
  }
  if (communicator.size() == 1) run.notes.emplace_back("A run on one GPU uses no link.");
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
  if (!table.untimed.empty() || (names.empty() && table.failed())) return;
  if (communicator.situation.fabric || names.empty()) {
    std::erase_if(ladders, [&](const SuspectLadder& ladder) {
      return ladder[0].kind == CauseKind::slow_link || (ladder[0].kind == CauseKind::dead_link && names.empty());
    });
  }
  measured.description = join(names, ", ") + ", as slow as TransferBench found";
  if (!names.empty()) ladders.push_back({measured});
}

void find_causes(const HostFindings& host, RunDiagnosis& run) {
  Baseline& baseline = *run.baseline;
  const System& system = *baseline.system;
  if (!baseline.guesses) {
    baseline.guesses = list_suspects(system.cluster, baseline.communicator, with_all_links(system, run.request),
                                     !system.options.launch.empty());
  }
  std::vector<SuspectLadder> ladders = *baseline.guesses;
  apply_evidence(run.logged->evidence, run.seen, baseline.communicator, ladders);
  if (host.links != nullptr) use_link_rates(*host.links, baseline.communicator, ladders);
  if (!host.lacking_dump.empty()) {
    ladders.push_back({{.kind = CauseKind::topology,
                        .description = "what the dump lacks",
                        .topology = host.lacking_dump,
                        .seen = true}});
  }
  run.causes = baseline.search.rank(ladders, run.judgement, host.others_are_sound);
  run.one_link = one_link_rate(run, baseline.communicator);
  if (!run.causes.empty() && run.causes[0].tied) run.experiment = baseline.search.tell_apart(run.causes);
}

double worst_slow_ratio(const Judgement& judgement) {
  double worst = 1;
  for (const JudgedSize& size : judgement.sizes) {
    if (size.mark == SizeMark::slow) worst = std::max(worst, size.ratio());
  }
  return worst;
}

bool is_slow_only_below_bandwidth(const Judgement& judgement) {
  return judgement.ranges.back().range == SizeRange::large &&
         std::ranges::none_of(judgement.sizes, [](const JudgedSize& size) {
           return size.mark == SizeMark::slow && size.range == SizeRange::large;
         });
}

}  // namespace

const Cause* RunDiagnosis::named_cause() const {
  return !causes.empty() && (causes[0].explains || causes[0].suspect.seen) ? causes.data() : nullptr;
}

void RunDiagnosis::leave_undecided(std::string reason) {
  judgement.health = Health::undecided;
  doubt = std::move(reason);
}

RunJudge::RunJudge(SystemOptions options, Machine machine, std::string collective, std::optional<double> tolerance)
    : options_(std::move(options)),
      machine_(std::move(machine)),
      collective_(std::move(collective)),
      tolerance_(tolerance),
      stand_ins_(options_) {}

RunJudge::~RunJudge() = default;

RunDiagnosis RunJudge::judge_on(const SystemOptions& options, const CollectiveRun& run,
                                const CollectiveRequest& request) {
  const std::string key = options.hosts + "|" + baseline_key(options, request);
  if (!sound_systems_.contains(key))
    sound_systems_.emplace(key, sound_system(options, run.env.size(), !run.evidence.env.empty(), request));
  const SoundSystem& sound = sound_systems_.at(key);
  std::unique_ptr<Baseline>& known = baselines_[options.hosts + "|" + baseline_key(sound.options, request)];
  if (!known) known = std::make_unique<Baseline>(sound.options, request);
  Baseline& baseline = *known;
  for (const std::string& warning : sound.warnings) warn(baseline.prediction.warnings, "{}", warning);
  if (!run.other_groups.empty() && !baseline.contention.contains(run.other_groups))
    baseline.contention[run.other_groups] = slowdown_by_other_groups(run, *baseline.system, request);
  const double contention = run.other_groups.empty() ? 1 : baseline.contention[run.other_groups];

  std::vector<JudgedSize> sizes;
  sizes.reserve(run.points.size());
  for (const CollectiveResult& result : baseline.prediction.results) {
    JudgedSize size = size_to_judge(result, run.points[sizes.size()].time, tolerance_, baseline.communicator);
    size.limit = size.limit * contention + (run.timing == CallTiming::blocking ? kBlockingCall / result.time : 0);
    sizes.push_back(std::move(size));
  }
  RunDiagnosis diagnosis{run.place, run.hosts, baseline.system, request, judge_times(std::move(sizes))};
  diagnosis.baseline = &baseline;
  diagnosis.kind = kinds_.try_emplace(baseline_key(sound.options, request), kinds_.size()).first->second;
  diagnosis.seen =
      seen_faults(run.evidence, baseline.communicator, baseline.prediction.results.back(), sound.taken_out);
  note_conditions(run, contention, diagnosis.notes);
  note_oddities(baseline.communicator, diagnosis);
  note_costly_variables(run, baseline, diagnosis);
  return diagnosis;
}

RunDiagnosis RunJudge::judge(const CollectiveRun& logged, Warnings& warnings) {
  check_interruption();
  if (!logged.unmodelled_test.empty()) fail_at(logged.place, "{} is not modelled", logged.unmodelled_test);
  const CollectiveRun run = with_distinct_sizes(logged);
  SystemOptions options = options_for_run(run, options_, machine_, warnings);
  options.hosts = stand_ins_.hosts_for(options.hosts);
  // A site's model knows its own network.
  if (options.transport.empty() && run.nodes != 1 && (options.model.empty() || is_shipped_model(options.model)))
    options.transport = run.evidence.transport;
  const CollectiveRequest request = request_for_run(run, collective_, warnings);
  RunDiagnosis judged = at_place(run.place, [&] { return judge_on(options, run, request); });
  // Builds differ widely, so a log that names no version may match any.
  const bool any_build = options.library.empty();
  const std::shared_ptr<const System> usual = judged.system;
  for (const std::string& build : usual->library.rules.other_builds) {
    if (!any_build || !judged.failed()) break;
    options.library = build;
    if (RunDiagnosis other = judge_on(options, run, request); !other.failed()) {
      other.notes.push_back(fmt::format("The log names no library. It matches {}, and would be slow for {}.", build,
                                        usual->library.name()));
      judged = std::move(other);
    }
  }
  for (const std::string& warning : judged.baseline->prediction.warnings) warn(warnings, "{}", warning);
  if (const std::string& product = usual->gpu(0).product; is_another_gpu(run.gpu, product)) {
    warn(warnings, "a log is of {}, and the topology or model of {}; give that machine's own dump", run.gpu, product);
    if (judged.failed() && judged.seen.empty() && worst_slow_ratio(judged.judgement) < kBeyondExcuse)
      judged.leave_undecided("the log is of another GPU, " + run.gpu);
  }
  judged.logged = &logged;
  return judged;
}

void RunJudge::explain(const HostFindings& host, RunDiagnosis& run) const {
  Judgement& judgement = run.judgement;
  JudgedRange& top = judgement.ranges.back();
  const bool is_held_back = !run.seen.empty() && top.ratio > kHeldBack;
  const bool is_doubtful = judgement.health == Health::undecided && run.doubt.empty() && top.ratio > kWorthExplaining;
  if (run.failed() || is_held_back || is_doubtful) find_causes(host, run);
  if (is_held_back && !run.causes.empty() && run.causes[0].suspect.seen) {
    judgement.health = Health::slow;
    run.doubt.clear();
    top.slow = true;
    for (JudgedSize& size : judgement.sizes) {
      if (size.range == top.range && size.mark != SizeMark::spike && size.ratio() > kHeldBack)
        size.mark = SizeMark::slow;
    }
  }
  // Hosts and builds of the library differ most at small sizes, so there a shipped model needs a cause to fail a run.
  const bool is_own_limit = tolerance_ || run.system->node_types[0].collectives.is_of_a_site;
  const bool has_cause = run.named_cause() != nullptr;
  if (judgement.health == Health::slow && !is_own_limit && !has_cause && is_slow_only_below_bandwidth(judgement) &&
      worst_slow_ratio(judgement) < kBeyondExcuse) {
    run.leave_undecided("only smaller sizes are slow, and no fault would do that");
  }
  for (std::string& note : evidence_notes(run.logged->evidence, run.baseline->communicator, run.failed()))
    run.notes.push_back(std::move(note));
  for (const Suspect& suspect : run.seen) {
    if (!run.failed()) run.notes.push_back(fmt::format("It is not held back, although {}.", suspect.description));
  }
}

}  // namespace ringcast
