// Plants a random fault in a simulated machine, adds 3% of noise to its log, and asks diagnose for the cause.
// RINGCAST_FAULT_TRIALS sets the trials for each machine; docs/accuracy.md gives the figures of a long run.
#include <random>

#include "sim/core/text.h"
#include "tests/compare/diagnose_support.h"

namespace ringcast::test {
namespace {

struct TrialMachine {
  const char* topology;
  int nodes;
  Collective collective;
};

constexpr std::array<TrialMachine, 6> kTrialMachines{{{"mi300x-8", 1, Collective::all_reduce},
                                                      {"mi300x-8", 1, Collective::alltoall},
                                                      {"mi300x-8", 2, Collective::all_reduce},
                                                      {"mi355x-8", 1, Collective::all_reduce},
                                                      {"h100-8", 1, Collective::all_gather},
                                                      {"h100-8", 4, Collective::all_reduce}}};

// The standard's distributions differ between libraries, so these are written out.
class TrialDice {
 public:
  int below(int count) { return static_cast<int>(engine_() % count); }

  // Twelve uniform values add up to a variance of 1.
  CollectiveRun noisy(CollectiveRun run) {
    for (CollectivePoint& point : run.points) {
      double normal = -6;
      for (int i = 0; i < 12; ++i) normal += engine_() / 4294967296.0;
      point.time = point.time * (1 + 0.03 * normal);
    }
    return run;
  }

 private:
  std::mt19937 engine_{1};
};

// Any link, node and severity, and not only those that diagnose tries.
Suspect random_fault(const TrialMachine& machine, TrialDice& dice) {
  using enum CauseKind;
  const int gpu = dice.below(8), peer = (gpu + 1 + dice.below(7)) % 8;
  const std::string node = fmt::format("node{}/", dice.below(machine.nodes));
  const bool amd = machine.topology[0] == 'm';
  const std::string link = node + fmt::format("gpu{}-{}", gpu, amd ? fmt::format("gpu{}", peer) : "nvswitch");
  const std::string share = fmt::format("{}%", 15 + dice.below(71));
  const std::string nic = node + fmt::format("nic{}", gpu);
  const std::string slot = node + fmt::format("{}{}", dice.below(2) == 0 ? "gpu" : "nic", gpu);
  const std::vector<Suspect> faults{
      {slow_link, "", {link + ".bandwidth=" + share}},
      {dead_link, "", {link + ".state=down"}},
      {.kind = p2p_off, .env = {"NCCL_P2P_DISABLE=1"}},
      {.kind = few_channels, .env = {fmt::format("NCCL_MAX_NCHANNELS={}", 1 + dice.below(32))}},
      {.kind = launch, .launch = "single-process"},
      {slow_link, "", {nic + ".bandwidth=" + share}},
      {narrow_pcie, "", {fmt::format("{}.pcie_width={}", slot, 2 << dice.below(3))}},
      {.kind = gdr_off, .env = {"NCCL_NET_GDR_LEVEL=0"}},
      {fewer_nics, "", {fmt::format("nic.count={}", 1 + dice.below(7))}}};
  return faults[dice.below(machine.nodes > 1 ? 9 : 5)];
}

// On the mean over the sizes, or at the largest.
bool costs_a_tenth(const CollectiveRun& faulty, const CollectiveRun& sound) {
  double sum = 0;
  for (std::size_t i = 0; i < sound.points.size(); ++i) sum += faulty.points[i].time / sound.points[i].time;
  return std::max(sum / sound.points.size(), faulty.points.back().time / sound.points.back().time) >= 1.1;
}

bool is_called_slow(const RunDiagnosis& run) { return run.judgement.health == Health::slow; }

struct TrialTally {
  int trials = 0, flagged = 0, first = 0, first_or_tied = 0, named = 0;

  void add(const RunDiagnosis& run, CauseKind kind) {
    ++trials;
    flagged += is_called_slow(run);
    first += is_called_slow(run) && !run.causes.empty() && run.causes[0].suspect.kind == kind;
    first_or_tied += is_called_slow(run) && is_first_or_tied(run, kind);
    named += std::max<int>(1, std::count_if(run.causes.begin(), run.causes.end(), [](auto& c) { return c.tied; }));
  }
};

TEST(DoesDiagnoseFindPlantedFaults, InFourTrialsOfFiveWithFewFalseAlarms) {
  const char* asked = std::getenv("RINGCAST_FAULT_TRIALS");
  const int trials = asked == nullptr ? 4 : static_cast<int>(parse_integer(asked, "the trials", 1, 10000));
  TrialDice dice;
  std::map<std::string_view, TrialTally> tallies;
  int sound_runs = 0, false_alarms = 0;
  for (const TrialMachine& machine : kTrialMachines) {
    const SystemOptions options{machine.topology, std::to_string(machine.nodes)};
    const CollectiveRun sound = simulated_run(options, machine.collective);
    std::vector<CollectiveRun> logs;
    std::vector<Suspect> faults;
    while (static_cast<int>(faults.size()) < trials) {
      const Suspect fault = random_fault(machine, dice);
      SystemOptions broken = options;
      std::tie(broken.launch, broken.env, broken.set) = std::tie(fault.launch, fault.env, fault.set);
      const CollectiveRun faulty = simulated_run(broken, machine.collective);
      if (!costs_a_tenth(faulty, sound)) continue;
      faults.push_back(fault);
      logs.push_back(dice.noisy(faulty));
    }
    for (int i = 0; i < 2 * trials; ++i, ++sound_runs) logs.push_back(dice.noisy(sound));
    // Together, so that they share simulations. Each is scored by its own verdict, to which its peers add nothing.
    const std::vector<RunDiagnosis> runs = diagnose_runs(logs, {options}).runs;
    false_alarms += std::count_if(runs.begin() + trials, runs.end(), is_called_slow);
    for (int i = 0; i < trials; ++i) {
      const Suspect& fault = faults[i];
      const RunDiagnosis& run = runs[i];
      tallies[name_of(fault.kind)].add(run, fault.kind);
      tallies["all"].add(run, fault.kind);
      if (asked == nullptr || (is_called_slow(run) && is_first_or_tied(run, fault.kind))) continue;
      fmt::print("missed {} in {} on {} x {}: {}\n", fault.options(), name_of(machine.collective), machine.nodes,
                 machine.topology,
                 run.causes.empty() ? name_of(run.judgement.health) : run.causes[0].suspect.description);
    }
  }
  for (const auto& [kind, tally] : tallies) {
    if (asked == nullptr) break;
    fmt::print("{:<13} {:>4} trials {:>4} flagged {:>4} first or tied {:>4} first {:.1f} causes named\n", kind,
               tally.trials, tally.flagged, tally.first_or_tied, tally.first, 1.0 * tally.named / tally.trials);
  }
  if (asked != nullptr) fmt::print("{} of {} sound runs flagged\n", false_alarms, sound_runs);
  EXPECT_GE(tallies["all"].first_or_tied, 0.8 * tallies["all"].trials);
  EXPECT_LE(false_alarms, 0.05 * sound_runs);
}

}  // namespace
}  // namespace ringcast::test
