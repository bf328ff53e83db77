#include "sim/calibrate/collectives/next_measurement.h"

#include <Eigen/Cholesky>

#include "sim/calibrate/collectives/offset_fit.h"
#include "sim/collective/algorithms/choice.h"
#include "sim/predict/collective_trust.h"

namespace ringcast {
namespace {

const std::array kSweptSizes{kib(4), kib(64), mib(1), mib(16), mib(256), gib(4)};

struct Sweep {
  NextMeasurement what;
  Eigen::MatrixXd slopes;  // of each size's time, to each doubt
};

void add_sweeps(const System& system, const CollectiveCosts& costs, const std::vector<CostShift>& doubts,
                std::vector<Sweep>& sweeps) {
  const Communicator communicator = system.communicator();
  const HopCosts hops(communicator, system.hardware().with({&costs, 1}));
  LinkLoads loads(hops.hardware);
  for (const Collective collective : {Collective::all_reduce, Collective::all_gather, Collective::alltoall}) {
    Sweep sweep{{collective, system.cluster.nodes(), communicator.size() / system.cluster.nodes()},
                Eigen::MatrixXd(kSweptSizes.size(), doubts.size())};
    for (Eigen::Index row = 0; row < sweep.slopes.rows(); ++row) {
      const Call call{collective,     moved_size(collective, kSweptSizes.at(row), DataType::fp32, communicator.size()),
                      DataType::fp32, 0,
                      false,          system.launch};
      const auto responses = responses_to(doubts, 1, hops, call,
                                          plan_collective(hops, call, choose_as_library(communicator, call), loads));
      for (Eigen::Index doubt = 0; doubt < sweep.slopes.cols(); ++doubt)
        sweep.slopes(row, doubt) = responses[doubt].slope();
    }
    sweeps.push_back(std::move(sweep));
  }
}

std::vector<Sweep> possible_sweeps(SystemOptions options, const CollectiveCosts& costs,
                                   const std::vector<CostShift>& doubts) {
  std::vector<Sweep> sweeps;
  options.ranks = options.graph = options.hosts = "";
  for (const auto& [nodes, gpus] : {std::pair("1", ""), {"1", "2"}, {"2", ""}, {"8", ""}}) {
    std::tie(options.nodes, options.gpus) = std::pair(nodes, gpus);
    try {
      const System system(options);
      const Port* port = system.cluster.machine(0).fastest_port();
      const bool has_network = system.cluster.blueprint().domains() == 1 || (port != nullptr && port->gdr);
      if (has_network && system.ranks.size() > 1) add_sweeps(system, costs, doubts, sweeps);
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch)
      // The machine, or its what-ifs, do not allow that job.
    }
  }
  return sweeps;
}

// Once the doubts, which start at one each, have this precision.
double mean_half_width(const std::vector<Sweep>& sweeps, const Eigen::MatrixXd& precision) {
  const Eigen::LLT<Eigen::MatrixXd> root(precision);
  double sum = 0;
  for (const Sweep& sweep : sweeps) sum += root.matrixL().solve(sweep.slopes.transpose()).colwise().norm().mean();
  return kBandDeviations * sum / static_cast<double>(sweeps.size());
}

}  // namespace

std::optional<NextMeasurement> next_measurement(const SystemOptions& measured, const CollectiveCosts& costs,
                                                const std::vector<CostShift>& doubts) {
  const std::vector<Sweep> sweeps = possible_sweeps(measured, costs, doubts);
  const Eigen::MatrixXd unit = Eigen::MatrixXd::Identity(std::ssize(doubts), std::ssize(doubts));
  std::optional<NextMeasurement> best;
  for (const Sweep& sweep : sweeps) {
    Eigen::MatrixXd scaled = sweep.slopes;
    for (Eigen::Index row = 0; row < scaled.rows(); ++row) scaled.row(row) /= noise_at(kSweptSizes.at(row));
    const double after = mean_half_width(sweeps, unit + scaled.transpose().lazyProduct(scaled));
    if (!best || after < best->after)
      best = {sweep.what.collective, sweep.what.nodes, sweep.what.gpus, mean_half_width(sweeps, unit), after};
  }
  return best;
}

}  // namespace ringcast
