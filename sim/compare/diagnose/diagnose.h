// Answers "is this number normal?" for logs of collectives, tables of link rates and a topology dump.
#pragma once

#include <memory>

#include "sim/compare/diagnose/causes.h"
#include "sim/compare/diagnose/diagnosis_links.h"
#include "sim/measure/measurements.h"

namespace ringcast {

struct DiagnoseRequest {
  SystemOptions system;
  std::string expect;      // the reference topology, if any
  std::string collective;  // for logs that do not name theirs
  std::string tolerance;   // such as 10%; replaces the model's error band
};

struct RunDiagnosis {
  Place place;
  std::vector<std::string> hosts;
  std::shared_ptr<const System> system;
  CollectiveRequest request;
  Judgement judgement;
  std::optional<double> over_peers;   // its time over the median of the runs like it, if there are enough
  bool straggles = false;             // slower than those runs differ among themselves
  std::optional<Bandwidth> one_link;  // the rate of one GPU link, if a slow run goes at about that
  std::vector<std::string> notes;
  std::vector<Cause> causes;  // best first
  std::optional<Experiment> experiment;

  bool failed() const { return straggles || judgement.health == Health::slow; }
  // Its hosts, or else its file.
  std::string label() const;
};

struct Diagnosis {
  std::string topology, reference;
  std::vector<std::string> shortfalls;   // of the topology against the reference
  std::vector<std::string> dump_doubts;  // without a reference: what looks wrong in the topology itself
  std::vector<LinkDiagnosis> links;
  std::vector<RunDiagnosis> runs;
  std::vector<std::string> stragglers;
  Warnings warnings;

  bool failed() const;
};

// If the topology falls short of the reference, runs are held against the reference, and the topology is a suspect.
Diagnosis diagnose(const DiagnoseRequest& request, const Measurements& measurements);

// Sets `over_peers` and `straggles` on runs of one kind.
void compare_peers(const std::vector<RunDiagnosis*>& runs);
// The hosts, or else files, that the failed runs point to, if other runs are sound.
std::vector<std::string> find_stragglers(const std::vector<RunDiagnosis>& runs);

}  // namespace ringcast
