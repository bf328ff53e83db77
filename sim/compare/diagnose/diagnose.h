// Answers "is this number normal?" for logs of collectives, tables of link rates and topology dumps, of one node or of
// a fleet.
#pragma once

#include "sim/compare/diagnose/run_diagnosis.h"
#include "sim/measure/collectives/fleet_logs.h"

namespace ringcast {

struct DiagnoseRequest {
  SystemOptions system;    // without a topology, the fullest dump among the logs serves
  std::string expect;      // the reference topology, if any
  std::string collective;  // for logs that do not name theirs
  std::string tolerance;   // such as 10%; replaces the model's error band
  std::string hosts;       // that should be there: a Slurm host list or a host file
  CountProgress progress;
};

// A run that failed, or else one that could not be read or judged. Neither passes.
struct BrokenRun {
  Place place;
  std::vector<std::string> hosts;
  std::optional<Collective> collective;
  std::optional<int> nodes, ranks;
  std::optional<RunFailure> failure;
  FailureAccount account;
};

// From best to worst.
enum class HostVerdict { healthy, undecided, slow, missing, failed };
std::string_view name_of(HostVerdict verdict);

struct HostDiagnosis {
  std::string name;  // or the file of a run that names none
  HostVerdict verdict = HostVerdict::missing;
  std::string cause;
  std::string kind;  // a CauseKind's or a RunFailure's name, if there is one
  Place place;       // of what shows it
  std::string check, cure;
  std::optional<std::size_t> run;  // of Diagnosis::runs, if one shows it
  int runs = 0;
};

struct HostDump {
  std::string host, file;
  std::vector<std::string> shortfalls;
};

struct Diagnosis {
  std::string topology, reference;
  std::vector<std::string> shortfalls;   // of the topology against the reference
  std::vector<std::string> dump_doubts;  // without a reference: what looks wrong in the topology itself
  std::vector<LinkDiagnosis> links;
  std::vector<HostDump> dumps;
  std::vector<RunDiagnosis> runs;
  std::vector<BrokenRun> broken;
  std::vector<HostDiagnosis> hosts;  // in order of name
  std::vector<std::vector<std::string>> islands;
  std::optional<IslandSwitches> island_switches;  // with a fabric from a file
  std::vector<std::string> stragglers;
  std::vector<std::string> notes;  // on the fleet as a whole
  std::vector<std::string> files;  // in the order read
  bool is_fleet = false;           // a folder or a list of hosts was given
  Warnings warnings;

  bool failed() const;
};

// If the topology falls short of the reference, runs are held against the reference, and the topology is a suspect.
Diagnosis diagnose(const DiagnoseRequest& request, const FleetLogs& logs);

// Its hosts, or else its file.
std::string run_label(const std::vector<std::string>& hosts, const Place& place);

}  // namespace ringcast
