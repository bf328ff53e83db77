// What each kernel of a step costs with nothing beside it, and how much of each resource it uses meanwhile.
#pragma once

#include <map>

#include "sim/device/kernel_model.h"
#include "sim/device/step_model.h"
#include "sim/predict/system.h"
#include "sim/workload/step.h"

namespace ringcast {

struct KernelPrice {
  Duration time;
  double units = 0;   // the share of the compute units that it needs to keep its pace
  double memory = 0;  // the same for memory bandwidth
  Trust trust;
  std::string limit;
};

class KernelPrices {
 public:
  KernelPrices(const System& system, const Step& step, const std::string& recorded_on);

  // The slowest of the rank group's ranks sets its pace.
  int slowest_rank(const std::vector<int>& rank_group, const Step& step);
  const KernelPrice& of(const Kernel& kernel, int rank, bool sustained);
  // Of the kernels back to back.
  KernelPrice of(const Compute& compute, int rank, bool sustained);
  // For one recorded second.
  KernelPrice of(const Timed& timed, int rank);

  double sustained_factor() const { return sustained_factor_; }

 private:
  const KernelModel& model_of(int rank) const { return *models_[system_.type_of(rank)]; }

  Duration time_in_framework(const Kernel& kernel, const KernelCost& cost, int rank) const;

  const System& system_;
  std::vector<std::shared_ptr<const KernelModel>> models_;  // by node type
  std::shared_ptr<const KernelModel> recorded_on_;
  StepTerms terms_;
  std::vector<AttentionLibrary> attention_;
  double sustained_factor_;
  std::vector<int> hardware_of_;  // by rank: the first rank with the same hardware
  std::map<std::tuple<std::string, int, bool>, KernelPrice> known_;
};

}  // namespace ringcast
