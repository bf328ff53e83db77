// One run of a collective, held against what its system should give.
#pragma once

#include <memory>

#include "sim/compare/diagnose/diagnosis_links.h"
#include "sim/compare/diagnose/on_fabric.h"
#include "sim/compare/diagnose/sound_system.h"

namespace ringcast {

struct Baseline;

struct RunDiagnosis {
  Place place;
  std::vector<std::string> hosts;
  std::shared_ptr<const System> system;
  CollectiveRequest request;
  Judgement judgement;
  std::optional<double> over_peers;    // its time over the median of the runs like it, if there are enough
  std::optional<double> over_fastest;  // the same, over the median of their fastest quarter
  bool straggles = false;              // slower than those runs differ among themselves
  bool crosses_islands = false;
  std::optional<Bandwidth> one_link;  // the rate of one GPU link, if a slow run goes at about that
  std::string doubt;                  // why it is undecided, though outside its limits
  std::vector<std::string> notes;
  std::vector<Cause> causes;  // best first
  std::optional<Experiment> experiment;

  const CollectiveRun* logged = nullptr;  // while it is being diagnosed
  Baseline* baseline = nullptr;           // likewise; the runs that are like it share it
  std::vector<Suspect> seen;
  int kind = 0;  // equal for runs that differ at most by their hosts

  bool failed() const { return straggles || judgement.health == Health::slow; }
  Health health() const { return failed() ? Health::slow : judgement.health; }
  // The first cause, if it was seen or explains the run.
  const Cause* named_cause() const;
  // Takes back a verdict of slow.
  void leave_undecided(std::string reason);
};

// What else is known of a run's host.
struct HostFindings {
  const LinkDiagnosis* links = nullptr;
  std::string lacking_dump;  // its own, if that falls short of the reference
  bool others_are_sound = false;
};

// Remembers its simulations, since a fleet's runs are mostly alike.
class RunJudge {
 public:
  // `machine` is that of `options.topology`. `collective` is for runs that do not name theirs.
  RunJudge(SystemOptions options, Machine machine, std::string collective, std::optional<double> tolerance);
  RunJudge(const RunJudge&) = delete;
  RunJudge& operator=(const RunJudge&) = delete;
  ~RunJudge();

  // By its times and its debug lines alone. `run` must outlast the call of explain().
  RunDiagnosis judge(const CollectiveRun& run, Warnings& warnings);
  // Finds the causes of a run that is slow or may be, which can change its verdict.
  void explain(const HostFindings& host, RunDiagnosis& run) const;

 private:
  RunDiagnosis judge_on(const SystemOptions& options, const CollectiveRun& run, const CollectiveRequest& request);

  SystemOptions options_;
  Machine machine_;
  std::string collective_;
  std::optional<double> tolerance_;
  StandIns stand_ins_;
  std::map<std::string, int> kinds_;
  std::map<std::string, SoundSystem> sound_systems_;
  std::map<std::string, std::unique_ptr<Baseline>> baselines_;
};

}  // namespace ringcast
