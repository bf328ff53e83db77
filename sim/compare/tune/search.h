// The settings that a tuner can give one collective on one group, and which of them are worth having at a size.
#pragma once

#include <list>
#include <set>

#include "sim/compare/tune/beliefs.h"
#include "sim/predict/call_timer.h"

namespace ringcast {

struct Setting {
  Algorithm algorithm = Algorithm::ring;
  Protocol protocol = Protocol::simple;
  std::optional<int> channels;  // absent: as many as the library gives those two at the size

  auto operator<=>(const Setting&) const = default;
};

struct Candidate {
  Setting setting;
  Belief belief;
};

// The default at one size, and the settings that could beat it.
struct Contest {
  Belief usual;
  std::vector<Candidate> candidates;  // none if the library asks no tuner

  // The largest share of the default's time that it may take, within the doubt in both.
  double worst_ratio(const Belief& other) const;
  bool is_beaten_by(const Belief& other) const;
  // Those that beat it, and are within `tolerance` of the best of those, or within the doubt between them; by their
  // channels, fewest first.
  std::vector<const Candidate*> winners(double tolerance, bool or_doubt = false) const;
};

class SettingSearch {
 public:
  SettingSearch(const System& system, const Communicator& communicator, Collective collective, DataType type,
                Beliefs& beliefs);
  SettingSearch(const SettingSearch&) = delete;
  SettingSearch& operator=(const SettingSearch&) = delete;

  const Communicator& communicator() const { return timer_.costs.communicator; }
  Call call_of(Bytes size) const { return timer_.call_of(size); }
  Choice usual_choice(Bytes size) const { return timer_.choose(call_of(size)); }

  // It failed on the machine, so no setting may pick it. Only before the first contest.
  void bar(Algorithm algorithm, Protocol protocol) { barred_.emplace(algorithm, protocol); }

  // Every one, as a full sweep on the machine would try them.
  std::vector<Setting> settings_at(Bytes size) const;
  Belief believed(Bytes size, const Choice& choice);
  // Nothing where the library would not obey it, or its flows find no path.
  std::optional<Belief> believed(Bytes size, const Setting& setting);

  // Only settings that stand a chance have their channels searched. It is kept, and brought up to date when asked
  // again.
  Contest& contest_at(Bytes size);

 private:
  bool can_pick(const Call& call, Algorithm algorithm, Protocol protocol) const;
  void add_channel_counts(Bytes size, const Candidate& own, Contest& contest);

  CollectiveRequest request_;
  CallTimer timer_;
  Beliefs& beliefs_;
  std::map<Bytes, Contest> contests_;
  std::set<std::pair<Algorithm, Protocol>> barred_;
};

using Searches = std::list<SettingSearch>;

// Between two sizes at which the library picks another algorithm or protocol: the last of the one, and the first after
// it.
std::pair<Bytes, Bytes> switch_between(const SettingSearch& search, Bytes smaller, Bytes larger);
bool picks_alike(const Choice& a, const Choice& b);

}  // namespace ringcast
