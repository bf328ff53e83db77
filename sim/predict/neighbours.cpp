#include "sim/predict/neighbours.h"

#include <cmath>

namespace ringcast {
namespace {

constexpr int kMostTurns = 12, kMostSharedHashings = 16;
constexpr double kSettledTimes = 0.002;

// What a job asks of each uplink in one call or step.
struct UplinkDemand {
  std::vector<Duration> busy;  // if it had the link to itself
  std::vector<double> ports;   // the link's bytes over those of the job's busiest port
};

UplinkDemand demand_of(const System& system, const JobRun& run) {
  const Cluster& cluster = system.cluster;
  const Hardware hardware = system.hardware();
  const auto bytes_on = [&](int link) { return hardware.capacity(link) * run.link_times[link]; };
  Bytes busiest_port = bytes(1);
  for (int link = 0; link < cluster.first_uplink(); ++link) {
    if (cluster.links()[link].kind == LinkKind::nic) busiest_port = std::max(busiest_port, bytes_on(link));
  }
  UplinkDemand demand;
  for (int link = cluster.first_uplink(); link < cluster.link_count(); ++link) {
    demand.busy.push_back(run.link_times[link] * system.link_shares[link]);
    demand.ports.push_back(bytes_on(link) / busiest_port);
  }
  return demand;
}

// Returns whether any share has changed.
bool share_out(const std::vector<UplinkDemand>& demands, const std::vector<Duration>& times, std::size_t job,
               System& system) {
  bool changed = false;
  for (std::size_t uplink = 0; uplink < demands[job].ports.size(); ++uplink) {
    double left = 1, ports = 0;
    for (std::size_t other = 0; other < demands.size(); ++other) {
      ports += demands[other].ports[uplink];
      if (other != job && demands[other].ports[uplink] > 0) left -= demands[other].busy[uplink] / times[other];
    }
    const double share = demands[job].ports[uplink] == 0 ? 1 : std::max(left, demands[job].ports[uplink] / ports);
    changed |= std::exchange(system.link_shares[system.cluster.first_uplink() + uplink], share) != share;
  }
  return changed;
}

// With every share at 1 and `runs` to match, at first.
void settle(std::vector<Job>& jobs, std::vector<JobRun>& runs) {
  std::vector<UplinkDemand> demands;
  std::vector<Duration> times;
  for (std::size_t job = 0; job < jobs.size(); ++job) {
    demands.push_back(demand_of(*jobs[job].system, runs[job]));
    times.push_back(runs[job].time);
  }
  for (int turn = 0; turn < kMostTurns; ++turn) {
    for (std::size_t job = 0; job < jobs.size(); ++job) {
      if (share_out(demands, times, job, *jobs[job].system)) runs[job] = jobs[job].run(*jobs[job].system);
    }
    bool is_settled = true;
    for (std::size_t job = 0; job < jobs.size(); ++job) {
      is_settled &= std::abs(runs[job].time.value - times[job].value) <= kSettledTimes * times[job].value;
      // Half steps, since a job that slows down lets the others speed up.
      times[job] = turn == 0 ? runs[job].time : (times[job] + runs[job].time) / 2;
    }
    if (is_settled) break;
  }
}

std::string most_contested_link(const System& system, const JobRun& run) {
  std::optional<int> found;
  for (int link = system.cluster.first_uplink(); link < system.cluster.link_count(); ++link) {
    if (system.link_shares[link] < 1 && (!found || run.link_times[link] > run.link_times[*found])) found = link;
  }
  return found ? system.cluster.link_name(*found) : "";
}

// The slowdown is a judgement of fair sharing, without congestion control, so a quarter of it is in doubt.
void widen_band(const std::vector<double>& by_hashing, JobTimes& times) {
  Trust& trust = times.trust;
  const double doubt = std::log(times.time / times.alone) / 4;
  const auto [below, above] = spread_about(times.time, by_hashing);
  if (doubt < 0.001 && above < 0.001) return;
  trust.basis = std::max(trust.basis, Basis::extrapolated);
  trust.reason = "no jobs were measured side by side, and congestion control is not modelled";
  if (!trust.band) return;
  trust = with_band(trust, std::hypot(std::log(trust.low()), below, doubt),
                    std::hypot(std::log(trust.high()), above, doubt));
}

}  // namespace

JobRun run_of(const System& system, CollectiveRequest request) {
  request.all_links = true;
  CollectivePrediction prediction = predict_collective(system, system.communicator(), request);
  const CollectiveResult& result = prediction.results[0];
  JobRun run{result.time, std::vector<Duration>(system.cluster.link_count()), result.trust,
             std::move(prediction.warnings)};
  for (const LinkUse& use : result.links) run.link_times[use.link] = use.carried / use.capacity;
  return run;
}

JobRun run_of(StepResult step) { return {step.time, std::move(step.link_times), step.trust, std::move(step.warnings)}; }

std::vector<JobTimes> predict_side_by_side(std::vector<Job>& jobs) {
  const System& first = *jobs[0].system;
  const Network& network = first.cluster.blueprint().network;
  const int hashings = first.hardware().hashes() ? network.hashings.value_or(kMostSharedHashings) : 1;
  std::vector<JobTimes> all(jobs.size());
  std::vector<std::vector<double>> by_hashing(jobs.size());
  std::vector<JobRun> runs(jobs.size());
  for (int hashing = 0; hashing < hashings; ++hashing) {
    for (std::size_t job = 0; job < jobs.size(); ++job) {
      System& system = *jobs[job].system;
      system.what_ifs = {};
      system.only_hashing = hashing;
      const auto run_with = [&](double share) {
        system.link_shares.assign(system.cluster.link_count(), share);
        return runs[job] = jobs[job].run(system);
      };
      all[job].alone += run_with(1 / (1 - network.background)).time / hashings;
      if (network.background > 0) run_with(1);
    }
    settle(jobs, runs);
    for (std::size_t job = 0; job < jobs.size(); ++job) {
      all[job].time += runs[job].time / hashings;
      by_hashing[job].push_back(runs[job].time.value);
    }
  }
  for (std::size_t job = 0; job < jobs.size(); ++job) {
    if (all[job].time == Duration{}) fail("a job that takes no time cannot be repeated beside others");
    all[job].trust = runs[job].trust;
    widen_band(by_hashing[job], all[job]);
    if (all[job].time > all[job].alone * (1 + kSettledTimes))
      all[job].shared_link = most_contested_link(*jobs[job].system, runs[job]);
    all[job].warnings = std::move(runs[job].warnings);
  }
  return all;
}

}  // namespace ringcast
