// A run on several hosts is as slow as the worst of them. So a sound run clears all its hosts, and a bad one is blamed
// on those that nothing clears.
#include "sim/compare/diagnose/hosts.h"

#include <array>
#include <set>

#include "sim/compare/diagnose/peers.h"
#include "sim/core/host_list.h"
#include "sim/core/text.h"

namespace ringcast {
namespace {

using Names = std::vector<std::string>;

template <class Run>
Names names_of(const Run& run) {
  return run.hosts.empty() ? Names{run.place.file} : run.hosts;
}

// A host's runs by itself say nothing of its NICs, so each of the two has a verdict of its own.
enum class Scope { alone, network };

struct HostRecord {
  HostDiagnosis worst;                  // of what it is blamed for
  std::map<Scope, HostDiagnosis> best;  // of its other runs
  int runs = 0;
};

HostDiagnosis host_with_fault(CauseKind kind, std::string cause, const Place& place) {
  const CauseFacts& facts = facts_of(kind);
  return {.verdict = HostVerdict::slow,
          .cause = std::move(cause),
          .kind = std::string(facts.name),
          .place = place,
          .check = std::string(facts.check),
          .cure = std::string(facts.cure)};
}

HostDiagnosis slow_host(const RunDiagnosis& run, std::size_t index) {
  const Cause* cause = run.named_cause();
  if (cause == nullptr)
    return {.verdict = HostVerdict::slow, .cause = "no single fault explains it", .place = run.place, .run = index};
  const Suspect& suspect = cause->suspect;
  const char* hedge = suspect.seen ? "" : cause->tied ? "perhaps " : "probably ";
  HostDiagnosis host = host_with_fault(suspect.kind, hedge + suspect.description, run.place);
  host.cure = suspect.usual_cure();
  host.run = index;
  return host;
}

HostDiagnosis undecided_host(std::string cause, const Place& place) {
  return {.verdict = HostVerdict::undecided, .cause = std::move(cause), .place = place};
}

Names most_often(Names names, const std::map<std::string, int>& counts) {
  int most = 0;
  for (const std::string& name : names) most = std::max(most, counts.at(name));
  std::erase_if(names, [&](const std::string& name) { return counts.at(name) < most; });
  return names;
}

// The hosts that pass `test`, if there are any.
template <class Test>
void narrow_to(Names& names, const Test& test) {
  if (std::ranges::any_of(names, test)) std::erase_if(names, std::not_fn(test));
}

// Where the uplinks or the hashes set a run's time, a slow NIC adds little to it.
bool may_hide_a_slow_host(const RunDiagnosis& run) {
  const CollectiveResult& predicted = run.judgement.sizes.back().predicted;
  return predicted.hashings.above > 0.05 || (!predicted.links.empty() && predicted.links[0].kind == LinkKind::uplink);
}

class HostJudge {
 public:
  explicit HostJudge(Diagnosis& diagnosis) : diagnosis_(diagnosis) {}

  void judge(const Names& expected) {
    for (const std::string& name : expected) records_[name];
    add_tables_and_dumps();
    // Runs on one host come first, since what they find also explains that host's pairs.
    std::map<std::tuple<std::size_t, Collective, std::size_t>, std::vector<std::size_t>> kinds;
    for (std::size_t index = 0; index < diagnosis_.runs.size(); ++index) {
      const RunDiagnosis& run = diagnosis_.runs[index];
      kinds[{run.system->cluster.nodes(), run.request.collective, run.system->ranks.size()}].push_back(index);
      most_gpus_[scope_of(run)] = std::max(most_gpus_[scope_of(run)], gpus_of_a_host(run));
    }
    for (auto& [kind, runs] : kinds) {
      // A host keeps the first cause that it is given, and these tell least.
      std::ranges::stable_partition(runs,
                                    [&](std::size_t index) { return !may_hide_a_slow_host(diagnosis_.runs[index]); });
      add_runs(runs);
    }
    add_broken_runs();
    const auto outruns_uplinks = [](const RunDiagnosis& run) {
      return run.judgement.health == Health::faster && may_hide_a_slow_host(run);
    };
    if (const auto count = std::ranges::count_if(diagnosis_.runs, outruns_uplinks); count > 0)
      diagnosis_.notes.push_back(
          fmt::format("{} across leaves beat what the uplinks allow, so the network's settings look wrong.",
                      counted(count, "run")));
    Names networked;
    for (const auto& [name, record] : records_) {
      if (record.best.contains(Scope::network) ||
          (record.worst.run && scope_of(diagnosis_.runs[*record.worst.run]) == Scope::network))
        networked.push_back(name);
    }
    const bool most_have_network_runs = networked.size() * 2 >= records_.size();
    if (!most_have_network_runs && records_.size() > 1 && diagnosis_.is_fleet) {
      diagnosis_.notes.push_back(fmt::format("{} of the {} hosts have no run with another, so their NICs are untested.",
                                             records_.size() - networked.size(), records_.size()));
    }
    for (const auto& [name, record] : records_)
      diagnosis_.hosts.push_back(verdict_of(name, record, most_have_network_runs));
    std::ranges::sort(diagnosis_.hosts, host_comes_before, &HostDiagnosis::name);
    diagnosis_.stragglers.assign(stragglers_.begin(), stragglers_.end());
  }

 private:
  void blame(const std::string& name, const HostDiagnosis& host) {
    HostDiagnosis& worst = records_[name].worst;
    if (worst.cause.empty() || host.verdict > worst.verdict || (host.verdict == worst.verdict && worst.kind.empty()))
      worst = host;
  }

  void observe(const std::string& name, Scope scope, const HostDiagnosis& host) {
    HostDiagnosis& best = records_[name].best.try_emplace(scope, host).first->second;
    if (host.verdict < best.verdict) best = host;
  }

  void add_tables_and_dumps() {
    for (const HostDump& dump : diagnosis_.dumps) {
      records_[dump.host];
      if (dump.shortfalls.empty()) continue;
      blame(dump.host, host_with_fault(CauseKind::topology, join(dump.shortfalls, "; "), {dump.file}));
    }
    for (const LinkDiagnosis& table : diagnosis_.links) {
      const std::string& name = table.label;
      ++records_[name].runs;
      if (table.failed()) {
        const std::string cause = table.slow.empty()
                                      ? "all links of one kind are slow in TransferBench"
                                      : fmt::format("{} runs at {:.0f}% in TransferBench", table.slow[0].name,
                                                    table.slow[0].rate / table.slow[0].normal * 100);
        blame(name, host_with_fault(CauseKind::slow_link, cause, {table.file}));
      }
      observe(name, Scope::alone,
              table.untimed.empty() ? HostDiagnosis{.verdict = HostVerdict::healthy}
                                    : undecided_host("TransferBench left some links untimed", {table.file}));
    }
  }

  static Scope scope_of(const RunDiagnosis& run) {
    return run.system->cluster.nodes() > 1 ? Scope::network : Scope::alone;
  }
  static int gpus_of_a_host(const RunDiagnosis& run) {
    return std::ssize(run.system->ranks) / run.system->cluster.nodes();
  }

  HostDiagnosis host_of_sound_run(std::size_t index) {
    const RunDiagnosis& run = diagnosis_.runs[index];
    if (run.judgement.health != Health::healthy || run.judgement.ranges.back().range == SizeRange::small)
      return undecided_host(doubt_in(run), run.place);
    if (const int most = most_gpus_[scope_of(run)]; gpus_of_a_host(run) < most)
      return undecided_host(fmt::format("only {} of its {} GPUs were tested", gpus_of_a_host(run), most), run.place);
    return {.verdict = HostVerdict::healthy, .run = index};
  }

  void add_runs(const std::vector<std::size_t>& indices) {
    const auto& runs = diagnosis_.runs;
    const Scope scope = scope_of(runs[indices[0]]);
    const bool some_are_sound = std::ranges::any_of(indices, [&](std::size_t index) { return !runs[index].failed(); });
    // Where all are slow, those that are slower still have a fault of their own.
    const auto stands_out = [&](const RunDiagnosis& run) { return run.failed() && (some_are_sound || lags(run)); };
    std::set<std::string> cleared, certain;
    std::map<std::string, int> failures;
    for (const std::size_t index : indices) {
      for (const std::string& name : names_of(runs[index])) {
        ++records_[name].runs;
        failures[name] += runs[index].failed() ? 1 : 0;
        if (!stands_out(runs[index]) && !may_hide_a_slow_host(runs[index])) cleared.insert(name);
      }
    }
    const auto uncleared = [&](const RunDiagnosis& run) {
      Names names = names_of(run);
      std::erase_if(names, [&](const std::string& name) { return run.hosts.size() > 1 && cleared.contains(name); });
      return names;
    };
    for (const std::size_t index : indices) {
      if (const Names names = uncleared(runs[index]); stands_out(runs[index]) && names.size() == 1)
        certain.insert(names[0]);
    }
    for (const std::size_t index : indices) {
      const RunDiagnosis& run = runs[index];
      Names blamed = names_of(run);
      if (!run.failed()) {
        for (const std::string& name : blamed) observe(name, scope, host_of_sound_run(index));
        continue;
      }
      if (stands_out(run)) {
        blamed = uncleared(run);
        narrow_to(blamed, [&](const std::string& name) { return certain.contains(name); });
        blamed = most_often(blamed, failures);
      } else {
        // Every host may have been tested against one.
        narrow_to(blamed, [&](const std::string& name) { return std::cmp_equal(failures[name], indices.size()); });
      }
      if (run.crosses_islands || (!stands_out(run) && scope == Scope::network && !diagnosis_.islands.empty()))
        blamed.clear();
      add_slow_run(index, scope, blamed, stands_out(run));
    }
  }

  void add_slow_run(std::size_t index, Scope scope, Names blamed, bool stands_out) {
    const RunDiagnosis& run = diagnosis_.runs[index];
    HostDiagnosis host = slow_host(run, index);
    if (!run.causes.empty()) {
      const Names& shown = run.causes[0].suspect.hosts;
      narrow_to(blamed,
                [&](const std::string& name) { return std::ranges::count(shown, host_key(name), host_key) > 0; });
    }
    if (stands_out) narrow_to(blamed, [&](const std::string& name) { return blamed_alone_.contains(name); });
    if (stands_out && blamed.size() > 1) host.cause += ", here or in a host that it ran with";
    if (!stands_out && blamed.size() < run.hosts.size() && !run.causes.empty() && !run.causes[0].suspect.seen)
      host.cause += ", here or in every host";
    for (const std::string& name : names_of(run)) {
      if (std::ranges::count(blamed, name) == 0) {
        observe(name, scope,
                undecided_host(blamed.empty() ? "its runs with other hosts are slow, and no host is to blame"
                                              : "it ran with no sound host",
                               run.place));
        continue;
      }
      blame(name, host);
      if (stands_out) stragglers_.insert(name);
      if (scope == Scope::alone) blamed_alone_.insert(name);
    }
  }

  static std::string doubt_in(const RunDiagnosis& run) {
    if (!run.doubt.empty()) return run.doubt;
    if (run.judgement.health == Health::healthy) return "no size was large enough to test its links";
    if (run.judgement.health == Health::faster) return "faster than the model allows; check the topology";
    return run.judgement.sizes.back().band ? "only its largest size is slow" : "the model has no band for such a run";
  }

  // A host that finished other runs is blamed only if it is the one that keeps failing.
  Names blamed_for(const BrokenRun& run, const std::set<std::string>& finished,
                   const std::map<std::string, int>& failures) {
    Names names = names_of(run);
    const std::string& printer = run.account.quote.host;
    if (run.account.is_local && !printer.empty()) return {printer};
    if (names.size() == 1) return names;
    narrow_to(names, [&](const std::string& name) { return !finished.contains(name); });
    names = most_often(names, failures);
    if (finished.contains(names[0]) && failures.at(names[0]) == 1) return {};
    if (names.size() == 2) narrow_to(names, [&](const std::string& name) { return name != printer; });
    return names;
  }

  void add_broken_runs() {
    std::set<std::string> finished;
    for (const RunDiagnosis& run : diagnosis_.runs) {
      if (run.hosts.size() > 1) finished.insert(run.hosts.begin(), run.hosts.end());
    }
    // Several tests that fail on the same hosts tell no more than one.
    std::map<std::string, int> failures, failed_runs;
    std::set<Names> host_sets;
    for (const BrokenRun& run : diagnosis_.broken) {
      const bool is_new = host_sets.insert(names_of(run)).second;
      for (const std::string& name : names_of(run)) {
        ++records_[name].runs;
        ++failed_runs[name];
        failures[name] += is_new ? 1 : 0;
      }
    }
    for (const BrokenRun& run : diagnosis_.broken) {
      const Scope scope = run.hosts.size() > 1 ? Scope::network : Scope::alone;
      const Names blamed = run.failure ? blamed_for(run, finished, failures) : names_of(run);
      for (const std::string& name : names_of(run))
        observe(name, scope, undecided_host("its run with other hosts failed", run.place));
      for (const std::string& name : blamed) {
        HostDiagnosis host{"",
                           run.failure ? HostVerdict::failed : HostVerdict::undecided,
                           run.account.reason,
                           run.failure ? std::string(name_of(run.failure->kind)) : "",
                           run.account.quote.place,
                           "",
                           run.account.advice};
        if (finished.contains(name) && scope == Scope::network && !run.account.is_local)
          host.cause = fmt::format("{} of its {} runs failed: {}", failed_runs[name], records_[name].runs, host.cause);
        blame(name, host);
      }
    }
  }

  static HostDiagnosis verdict_of(const std::string& name, const HostRecord& record, bool most_have_network_runs) {
    HostDiagnosis host = record.worst;
    if (host.cause.empty() && record.best.empty()) host = {.verdict = HostVerdict::missing, .cause = "no log names it"};
    if (host.cause.empty()) {
      host = std::ranges::max_element(record.best, {}, [](const auto& each) { return each.second.verdict; })->second;
      if (host.verdict == HostVerdict::healthy && most_have_network_runs && !record.best.contains(Scope::network))
        host = undecided_host("it has no run with other hosts, so its NICs are untested", {});
    }
    host.name = name;
    host.runs = record.runs;
    return host;
  }

  Diagnosis& diagnosis_;
  std::map<std::string, HostRecord> records_;
  std::map<Scope, int> most_gpus_;
  std::set<std::string> stragglers_, blamed_alone_;
};

}  // namespace

std::string_view name_of(HostVerdict verdict) {
  return std::array{"healthy", "undecided", "slow", "missing", "failed"}.at(static_cast<std::size_t>(verdict));
}

void judge_hosts(const std::vector<std::string>& expected, Diagnosis& diagnosis) {
  HostJudge(diagnosis).judge(expected);
}

}  // namespace ringcast
