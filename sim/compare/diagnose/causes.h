// Why a run is slow. Each kind of fault is a ladder of what-ifs from mild to severe; the rung that best matches the run
// is found by simulation, and the kinds are ranked by how well that rung's whole curve fits, and by how common
// they are.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "sim/compare/diagnose/cause_kinds.h"
#include "sim/compare/diagnose/diagnosis_times.h"
#include "sim/measure/collectives/evidence.h"

namespace ringcast {

// One change to the system. The options left empty stay as they were.
struct Suspect {
  CauseKind kind = CauseKind::slow_link;
  std::string description;
  std::vector<std::string> set, env;
  std::string launch, topology;
  bool seen = false;    // in a log, a dump or a table of link rates, and so no guess
  std::string setting;  // the log's variable, if that is what it is
  std::optional<Quote> quote;
  std::vector<std::string> hosts;  // where it was seen, if others were seen to be sound
  std::string cure;                // if not that of its kind
  double rarity = 0;               // beyond that of its kind

  std::string usual_cure() const { return cure.empty() ? std::string(facts_of(kind).cure) : cure; }

  // As typed on the command line; empty for one_ring, which no option gives.
  std::string options() const;
};

using SuspectLadder = std::vector<Suspect>;

// The faults that could slow this system. `largest` is its prediction at the largest size, with all links.
std::vector<SuspectLadder> list_suspects(const Cluster& cluster, const Communicator& communicator,
                                         const CollectiveResult& largest, bool launch_is_known);

// TCP is as fast as the interface that it happens to take.
SuspectLadder socket_rates(const Suspect& sockets);

struct Cause {
  Suspect suspect;
  std::vector<Duration> times;  // for each size of the run
  double misfit = 0;            // the mean squared error in bands, added up over the ranges of sizes
  double rarity = 0;
  double error = 0;       // the mean relative error of `times`
  bool explains = false;  // against `times`, the run would be neither slow nor fast, and no cause is far better
  bool tied = false;      // the run cannot tell it from another of the best
};

// A run whose result would differ between the tied causes.
struct Experiment {
  Collective collective = Collective::all_reduce;
  Bytes size;
  std::vector<Bandwidth> bus_bandwidths;  // for each tied cause
};

// Simulates one system and request under many suspects, and remembers the results for the next run of that kind.
class CauseSearch {
 public:
  CauseSearch(SystemOptions options, CollectiveRequest request)
      : options_(std::move(options)), request_(std::move(request)) {}

  // The best cause of each kind: what was seen, and then the guesses that fit better than no fault, likeliest first.
  // With `others_are_sound`, most runs like this one are healthy, so a broken part is likelier than a setting.
  std::vector<Cause> rank(const std::vector<SuspectLadder>& ladders, const Judgement& judgement, bool others_are_sound);
  // The run that parts the most of the tied causes, if any parts two.
  std::optional<Experiment> tell_apart(const std::vector<Cause>& causes);

 private:
  const std::vector<CollectiveResult>& simulate(const Suspect& suspect, Collective collective,
                                                const std::vector<Bytes>& sizes);
  std::optional<Cause> climb(const SuspectLadder& ladder, const Judgement& judgement);

  SystemOptions options_;
  CollectiveRequest request_;
  std::map<std::tuple<std::string, Collective, std::vector<Bytes>>, std::vector<CollectiveResult>> known_;
};

}  // namespace ringcast
