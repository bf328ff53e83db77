// The workload "jobs": several on one fabric, with one result for each.
#include <nlohmann/json.hpp>

#include "sim/core/host_list.h"
#include "sim/core/text.h"
#include "sim/predict/neighbours.h"
#include "sim/scenario/system_section.h"

namespace ringcast {
namespace {

constexpr std::size_t kMostJobsOnAFabric = 64;

struct ListedJob {
  std::string name;
  std::vector<std::string> hosts;  // if it names its own
  int nodes = 0;
  std::vector<std::string> env;
  std::function<JobRun(const System&)> run;
};

ListedJob read_job(const std::string& name, const JsonView& value, InputFiles& files) {
  value.allow_only({"hosts", "nodes", "env", "collective", "ops", "transformer", "trace"});
  if (value.find("hosts").has_value() == value.find("nodes").has_value())
    fail_at(value.place(), "give either 'hosts' or 'nodes'");
  ListedJob job{name};
  if (const auto hosts = value.find("hosts")) {
    const std::string list = host_list_in(*hosts, files);
    job.hosts = at_place(hosts->place(), [&] { return read_host_list(list); });
  }
  job.nodes = static_cast<int>(job.hosts.empty() ? value["nodes"].integer(1, kMostRanks) : job.hosts.size());
  Json rest = value.json(), own_system = Json::object();
  if (rest.contains("env")) own_system["env"] = rest["env"];
  normalise_system(own_system);
  for (const char* key : {"hosts", "nodes", "env"}) rest.erase(key);
  if (rest.size() != 1) fail_at(value.place(), "must hold exactly one of collective, ops, transformer, trace");
  job.env = read_system_section(JsonView(own_system, value.place().text()), files).env;
  const PointWorkload workload = read_workload(JsonView(rest, value.place().text()), files);
  if (const auto* request = std::get_if<CollectiveRequest>(&workload.request)) {
    if (request->sizes.size() != 1) fail_at(value.place(), "a job repeats one call, so give its collective one size");
    job.run = [request = *request](const System& system) { return run_of(system, request); };
  } else {
    job.run = [predict = std::get<StepPredictor>(workload.request)](const System& system) {
      return run_of(predict(system));
    };
  }
  return job;
}

// Unless the system says which hosts it has, it has just the jobs'.
SystemOptions with_all_jobs(SystemOptions options, const std::vector<ListedJob>& jobs) {
  if (!options.ranks.empty()) fail("with several jobs, give each its hosts or nodes, and the system no ranks");
  if (!options.nodes.empty() || !options.hosts.empty()) return options;
  std::vector<std::string> named;
  std::size_t nodes = 0;
  for (const ListedJob& job : jobs) {
    named.insert(named.end(), job.hosts.begin(), job.hosts.end());
    nodes += job.nodes;
  }
  (named.size() == nodes ? options.hosts : options.nodes) =
      named.size() == nodes ? join(named, ",") : std::to_string(nodes);
  return options;
}

// Jobs that name their hosts get those, and the others take what is left, in turn.
std::vector<std::vector<int>> nodes_of_jobs(const Blueprint& blueprint, const std::vector<ListedJob>& jobs) {
  std::vector<std::vector<int>> nodes(jobs.size());
  std::vector<const ListedJob*> owner(blueprint.nodes());
  std::map<std::string, int> node_of;
  for (int node = 0; node < blueprint.nodes(); ++node) node_of.emplace(host_key(blueprint.hosts[node].name), node);
  for (std::size_t job = 0; job < jobs.size(); ++job) {
    for (const std::string& host : jobs[job].hosts) {
      const auto found = node_of.find(host_key(host));
      if (found == node_of.end())
        fail("the job '{}' needs {}, which is not among the system's hosts", jobs[job].name, host);
      if (const ListedJob* other = std::exchange(owner[nodes[job].emplace_back(found->second)], &jobs[job]))
        fail("the jobs '{}' and '{}' both have {}", other->name, jobs[job].name, host);
    }
  }
  auto next = blueprint.rank_order.begin();
  for (std::size_t job = 0; job < jobs.size(); ++job) {
    for (; std::ssize(nodes[job]) < jobs[job].nodes; ++next) {
      if (next == blueprint.rank_order.end())
        fail("the jobs need more than the system's {}", counted(blueprint.nodes(), "node"));
      if (owner[*next] == nullptr) nodes[job].push_back(*next);
    }
  }
  return nodes;
}

Result job_row(const ListedJob& job, const System& system, const std::vector<int>& nodes, const JobTimes& times) {
  Result row{job.name, times.time, system_fields(system), times.trust};
  row.fields[0].value = std::int64_t{job.nodes};
  for (Field& field : row.fields) field.headline = false;
  std::vector<std::string> hosts;
  hosts.reserve(nodes.size());
  for (const int node : nodes) hosts.push_back(system.cluster.node_name(node));
  row.fields.insert(row.fields.end(), {{"job", job.name}, {"hosts", host_list_text(hosts)}});
  add_slowdown(times.alone, row);
  row.fields.push_back({"shared_link", times.shared_link, true});
  return row;
}

PointOutcome run_jobs(const SystemOptions& given, const std::vector<ListedJob>& listed) {
  const System whole(with_all_jobs(given, listed));
  const std::vector<std::vector<int>> nodes = nodes_of_jobs(whole.cluster.blueprint(), listed);
  std::vector<std::string> ranks_on(whole.cluster.nodes());
  for (std::size_t rank = 0; rank < whole.ranks.size(); ++rank)
    ranks_on[whole.ranks[rank].node] += fmt::format("{},", rank);
  std::vector<Job> jobs;
  for (std::size_t job = 0; job < listed.size(); ++job) {
    SystemOptions options = whole.options;
    for (const int node : nodes[job]) options.ranks += ranks_on[node];
    options.env.insert(options.env.end(), listed[job].env.begin(), listed[job].env.end());
    jobs.push_back({std::make_unique<System>(options), [&own = listed[job]](const System& system) {
                      return at_place({"the job '" + own.name + "'"}, [&] { return own.run(system); });
                    }});
  }
  const std::vector<JobTimes> times = predict_side_by_side(jobs);
  PointOutcome outcome{fmt::format("{} on {}", counted(jobs.size(), "job"), whole.description())};
  for (std::size_t job = 0; job < jobs.size(); ++job) {
    outcome.results.push_back(job_row(listed[job], *jobs[job].system, nodes[job], times[job]));
    for (const std::string& warning : times[job].warnings) warn(outcome.warnings, "{}", warning);
  }
  return outcome;
}

}  // namespace

PointWorkload read_jobs_workload(const JsonView& value, InputFiles& files) {
  const auto members = value.members();
  if (members.empty() || members.size() > kMostJobsOnAFabric)
    fail_at(value.place(), "must name from 1 to {} jobs", kMostJobsOnAFabric);
  std::vector<ListedJob> jobs;
  jobs.reserve(members.size());
  for (const auto& [name, job] : members) jobs.push_back(read_job(name, job, files));
  return {.run = [jobs](const SystemOptions& system, bool) { return run_jobs(system, jobs); }};
}

}  // namespace ringcast
