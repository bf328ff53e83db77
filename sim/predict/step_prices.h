// What each task of a step costs with nothing beside it, and how much of each resource it uses meanwhile.
#pragma once

#include <map>

#include "sim/device/kernel_model.h"
#include "sim/device/step_model.h"
#include "sim/predict/step.h"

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
  KernelPrices(const System& system, const StepModel& model, const std::string& recorded_on);

  // The slowest of the rank group's ranks sets its pace.
  int slowest_rank(const std::vector<int>& rank_group, const Step& step);
  const KernelPrice& of(const Kernel& kernel, int rank, bool sustained);
  // Of the kernels back to back.
  KernelPrice of(const Compute& compute, int rank, bool sustained);
  // For one recorded second.
  KernelPrice of(const Timed& timed, int rank);

  double sustained_factor() const { return sustained_factor_; }

 private:
  const System& system_;
  KernelModel model_;
  std::optional<KernelModel> recorded_on_;
  double sustained_factor_, eager_factor_;
  std::vector<int> hardware_of_;  // by rank: the first rank with the same hardware
  std::map<std::tuple<std::string, int, bool>, KernelPrice> known_;
};

// One call in all groups of a grouping at once, which may share links.
struct CallPrice {
  Duration delay;            // launch and latency
  Duration transfer;         // what sharing stretches
  std::vector<Share> links;  // the part of each cluster link that the transfer uses, by link
  double channel_share = 0;  // the part of the transfer that its busiest channel needs
  int channels = 0;
  std::string choice, limit;
  Trust trust;
};

class CallPrices {
 public:
  CallPrices(const System& system, Warnings& warnings) : system_(system), warnings_(warnings) {}

  const CallPrice& of(const Communication& call, const Grouping& groups);

 private:
  struct Priced {
    Communication call;
    Grouping groups;
    CallPrice price;
  };

  // Set up for the first group that sat in the cluster as this one does.
  const Communicator& communicator_like(const std::vector<int>& group);
  CallPrice price(const Communication& call, const Grouping& groups);

  const System& system_;
  Warnings& warnings_;
  std::map<std::vector<int>, Communicator> communicators_;
  std::multimap<double, Priced> known_;  // by size
};

}  // namespace ringcast
