#include "sim/compare/diagnose/diagnose.h"

#include <set>

#include "sim/compare/diagnose/dumps.h"
#include "sim/compare/diagnose/hosts.h"
#include "sim/compare/diagnose/peers.h"
#include "sim/core/host_list.h"
#include "sim/core/text.h"
#include "sim/predict/topology_source.h"

namespace ringcast {
namespace {

std::optional<double> parse_band(const std::string& text) {
  if (text.empty()) return std::nullopt;
  const double band = at_place({"--tolerance"}, [&] { return parse_share(text); });
  if (band == 0 || band > 10) fail_at({"--tolerance"}, "must be above 0% and up to 1000%, not {}", text);
  return band;
}

class FleetDiagnoser {
 public:
  FleetDiagnoser(const DiagnoseRequest& request, const FleetLogs& logs)
      : request_(request), logs_(logs), options_(request.system), tolerance_(parse_band(request.tolerance)) {
    if (options_.topology.empty())
      options_.topology = request.expect.empty() || !logs.dumps.empty() ? fullest_dump(logs.dumps) : request.expect;
    diagnosis_ = {.topology = options_.topology,
                  .reference = request.expect,
                  .files = logs.files,
                  .is_fleet = logs.has_folder || !request.hosts.empty(),
                  .warnings = logs.measurements.warnings};
    if (!request.hosts.empty()) expected_ = read_host_list(request.hosts);
    for (std::string& host : expected_) host = names_.add(host);
    for (const auto* runs : {&logs.measurements.collectives, &logs.measurements.failed_runs}) {
      for (const CollectiveRun& run : *runs) {
        for (const std::string& host : run.hosts) logged_hosts_.insert(names_.add(host));
      }
    }
  }

  Diagnosis diagnose() && {
    const Machine machine = compare_topology(request_.expect, options_, diagnosis_);
    if (!logs_.dumps.empty()) {
      Warnings reported_above;
      compare_host_dumps(
          logs_.dumps,
          request_.expect.empty() ? machine : read_topology(request_.expect, options_.model, reported_above), names_,
          diagnosis_);
    }
    add_link_tables();
    RunJudge judge(options_, machine, request_.collective, tolerance_);
    for (const CollectiveRun& run : logs_.measurements.collectives) {
      unless_refused(run, [&] {
        diagnosis_.runs.push_back(judge.judge(run, diagnosis_.warnings));
        diagnosis_.runs.back().hosts = hosts_of(run);
      });
    }
    // With nothing else to say, a refusal is the answer.
    if (first_refusal_ && diagnosis_.runs.empty() && diagnosis_.links.empty() && logs_.measurements.failed_runs.empty())
      throw InputError(*first_refusal_);
    add_broken_runs();
    explain_runs(judge);
    if (const auto file = parse_network(options_.network).file; file && !diagnosis_.islands.empty())
      diagnosis_.island_switches = switches_of_islands(*file, diagnosis_.islands);
    judge_hosts(expected_, diagnosis_);
    warn_of_strangers();
    return std::move(diagnosis_);
  }

 private:
  // A log that names no host may be named after one.
  std::vector<std::string> hosts_of(const CollectiveRun& run) {
    std::vector<std::string> hosts;
    hosts.reserve(run.hosts.size());
    for (const std::string& host : run.hosts) hosts.push_back(names_.add(host));
    return hosts.empty() ? names_.in_path(run.place.file) : hosts;
  }

  BrokenRun broken(const CollectiveRun& run) {
    return {run.place, hosts_of(run), run.collective, run.nodes, run.ranks, run.failure};
  }

  template <class Action>
  void unless_refused(const CollectiveRun& run, const Action& action) {
    try {
      action();
    } catch (const InputError& error) {
      if (!first_refusal_) first_refusal_ = error.what();
      add_unjudged(broken(run), error.what());
    }
  }

  void add_unjudged(BrokenRun run, std::string error) {
    if (error.starts_with(run.place.file) && contains(error, ": "))
      error.erase(0, error.find(": ", run.place.file.size()) + 2);
    run.account = {{run.place}, "its log was not judged: " + error};
    diagnosis_.broken.push_back(std::move(run));
  }

  bool are_tables_of_one_host() const {
    const std::vector<LinkRate>& rates = logs_.measurements.link_rates;
    return std::ranges::all_of(rates, [&](const LinkRate& rate) {
      return rate.place.file == rates[0].place.file && rate.label == rates[0].label;
    });
  }

  // The one file that all runs are from, if they name no host.
  std::optional<std::string> lone_nameless_log() const {
    std::set<std::string> files;
    for (const CollectiveRun& run : logs_.measurements.collectives) files.insert(run.place.file);
    return logged_hosts_.empty() && files.size() == 1 ? std::optional(*files.begin()) : std::nullopt;
  }

  void add_link_tables() {
    if (logs_.measurements.link_rates.empty()) return;
    const System system(options_);
    std::map<std::tuple<std::string, std::string, int>, std::vector<LinkRate>> tables;
    for (const LinkRate& rate : logs_.measurements.link_rates)
      tables[{rate.place.file, rate.label, rate.repeat}].push_back(rate);
    const bool is_of_one = are_tables_of_one_host();
    const std::optional<std::string> own_log = is_of_one ? lone_nameless_log() : std::nullopt;
    for (const auto& table : tables) {
      const LinkRate& first = table.second[0];
      unless_refused({{first.place.file}}, [&] {
        LinkDiagnosis& links = diagnosis_.links.emplace_back(diagnose_links(system, table.second));
        // TransferBench names no host, so its label or its file does, unless all is of one.
        std::vector<std::string> hosts = names_.in_path(first.label);
        if (hosts.empty() && is_host_name(first.label)) hosts = {names_.add(first.label)};
        if (hosts.empty()) hosts = names_.in_path(first.place.file);
        if (hosts.size() == 1) links.host = hosts[0];
        if (hosts.empty() && is_of_one && logged_hosts_.size() == 1) links.host = *logged_hosts_.begin();
        links.label = links.host.empty() ? own_log.value_or(links.file) : links.host;
      });
    }
  }

  void add_broken_runs() {
    for (const CollectiveRun& run : logs_.measurements.failed_runs) {
      BrokenRun& added = diagnosis_.broken.emplace_back(broken(run));
      added.account = account_for(*run.failure, run.evidence);
      std::string& host = added.account.quote.host;
      if (!host.empty()) host = names_.add(host);
      if (added.hosts.empty() && added.account.is_local) added.hosts = {host};
      // A torn line may name a host that is none.
      if (std::ranges::count(added.hosts, host) == 0) host.clear();
    }
    for (const UnreadLog& log : logs_.unread) add_unjudged(broken({{log.file}}), log.error);
  }

  HostFindings findings_for(const RunDiagnosis& run, std::size_t peers) const {
    HostFindings host;
    if (options_.topology != diagnosis_.topology) host.lacking_dump = diagnosis_.topology;
    if (run.system->cluster.nodes() > 1) return host;
    const std::string name = run.hosts.size() == 1 ? run.hosts[0] : "";
    const bool is_all_one_node = logged_hosts_.empty() && peers == 1 && are_tables_of_one_host();
    for (const LinkDiagnosis& table : diagnosis_.links) {
      const bool is_own = is_all_one_node || (!name.empty() && table.host == name);
      if (is_own && (host.links == nullptr || !host.links->failed())) host.links = &table;
    }
    for (const HostDump& dump : diagnosis_.dumps) {
      if (dump.host == name && !dump.shortfalls.empty()) host.lacking_dump = dump.file;
    }
    return host;
  }

  void explain_runs(const RunJudge& judge) {
    std::map<int, std::size_t> numbers;
    std::vector<std::vector<RunDiagnosis*>> kinds;
    for (RunDiagnosis& run : diagnosis_.runs) {
      const std::size_t kind = numbers.try_emplace(run.kind, numbers.size()).first->second;
      kinds.resize(numbers.size());
      kinds[kind].push_back(&run);
    }
    std::size_t done = 0;
    for (const std::vector<RunDiagnosis*>& peers : kinds) {
      compare_peers(peers);
      if (auto islands = find_islands(peers); islands.size() > diagnosis_.islands.size())
        diagnosis_.islands = std::move(islands);
      if (const auto note = tolerance_ ? std::nullopt : excuse_alike_runs(peers)) diagnosis_.notes.push_back(*note);
      const bool most_are_sound = 2 * std::ranges::count_if(peers, &RunDiagnosis::failed) < std::ssize(peers);
      for (RunDiagnosis* run : peers) {
        HostFindings host = findings_for(*run, peers.size());
        host.others_are_sound = most_are_sound;
        judge.explain(host, *run);
        run->logged = nullptr;
        run->baseline = nullptr;
        if (request_.progress) request_.progress(++done, diagnosis_.runs.size());
      }
    }
  }

  void warn_of_strangers() {
    std::set<std::string> strangers = logged_hosts_;
    for (const std::string& host : expected_) strangers.erase(host);
    if (expected_.empty() || strangers.empty()) return;
    warn(diagnosis_.warnings, "the logs name {} that --hosts does not, such as {}", counted(strangers.size(), "host"),
         *strangers.begin());
  }

  const DiagnoseRequest& request_;
  const FleetLogs& logs_;
  SystemOptions options_;
  std::optional<double> tolerance_;
  std::vector<std::string> expected_;
  HostNames names_;
  std::set<std::string> logged_hosts_;
  std::optional<std::string> first_refusal_;
  Diagnosis diagnosis_;
};

}  // namespace

std::string run_label(const std::vector<std::string>& hosts, const Place& place) {
  if (hosts.empty()) return place.file;
  return hosts.size() <= 2 ? join(hosts, "+") : fmt::format("{} and {} more", hosts[0], hosts.size() - 1);
}

bool Diagnosis::failed() const {
  const auto fails = [](const auto& part) { return part.failed(); };
  const auto is_bad = [](const HostDiagnosis& host) { return host.verdict >= HostVerdict::slow; };
  return !shortfalls.empty() || !broken.empty() || std::ranges::any_of(links, fails) ||
         std::ranges::any_of(runs, fails) || std::ranges::any_of(hosts, is_bad);
}

Diagnosis diagnose(const DiagnoseRequest& request, const FleetLogs& logs) {
  const Measurements& measured = logs.measurements;
  if (measured.collectives.empty() && measured.failed_runs.empty() && measured.link_rates.empty() &&
      logs.dumps.empty() && request.expect.empty()) {
    fail("nothing to diagnose; give a log{}, or a reference topology with --expect",
         measured.debug_logs.empty() ? "" : " of the tests beside the debug output");
  }
  return FleetDiagnoser(request, logs).diagnose();
}

}  // namespace ringcast
