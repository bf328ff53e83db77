#include "sim/predict/step_kernels.h"

namespace ringcast {
namespace {

// Of a recorded or given time, on other hardware. A judgement.
constexpr double kScaledBand = 0.25;

bool is_within_unit(KernelLimit resource) { return resource >= KernelLimit::matrix && resource <= KernelLimit::l1; }

// A tiled kernel needs every unit that it occupies. A streaming one needs only enough of them to keep memory busy.
double units_needed(const Gpu& gpu, const Kernel& kernel, const KernelCost& cost) {
  const double occupied = static_cast<double>(cost.compute_units) / gpu.compute_units;
  if (!std::holds_alternative<Streaming>(kernel)) return occupied;
  Duration busy;
  for (const KernelDemand& demand : cost.demands) {
    if (is_within_unit(demand.resource)) busy = std::max(busy, demand.time);
  }
  return occupied * std::min(1.0, busy / cost.time);
}

// Passes over memory are fitted on tuned kernels, but norm and softmax on a framework's own.
bool is_timed_as_tuned(const KernelModel& model, const Kernel& kernel) {
  const auto* stream = std::get_if<Streaming>(&kernel);
  return stream != nullptr && nearest_fit(model.gpu, model.rows, kind_of(model.gpu, *stream)) == nullptr;
}

Kernel with_library(Kernel kernel, const KernelModel& model, const std::vector<AttentionLibrary>& libraries) {
  auto* attention = std::get_if<Attention>(&kernel);
  if (attention == nullptr) return kernel;
  const auto fitted = std::ranges::find_if(libraries, [&](AttentionLibrary library) {
    return std::ranges::any_of(model.attention, [&](const auto& fit) { return fit.first.library == library; });
  });
  if (fitted != libraries.end()) attention->library = *fitted;
  return kernel;
}

// Thousands of kernels are looked up, and most are passes and GEMMs.
std::string key_of(const Kernel& kernel) {
  if (const auto* s = std::get_if<Streaming>(&kernel)) {
    return fmt::format("{} {} {} {} {} {} {}", static_cast<int>(s->op), name_of(s->dtype), s->m, s->n, s->inputs,
                       s->outputs, s->cache ? name_of(*s->cache) : "");
  }
  std::string key = family_of(kernel).name;
  for (const auto& field : fields_of(kernel)) key += " " + field.second;
  return key;
}

}  // namespace

KernelPrices::KernelPrices(const System& system, const Step& step, const std::string& recorded_on)
    : system_(system),
      terms_(step.terms),
      attention_(step.attention),
      sustained_factor_(step.sustained ? ringcast::sustained_factor(terms_, coupled_ranks(step)) : 1) {
  for (const NodeModel& type : system.node_types) models_.push_back(cached_kernel_model(type.file));
  if (!recorded_on.empty()) recorded_on_ = cached_kernel_model(load_model_file(recorded_on));
  hardware_of_ = system.first_alike_ranks();
}

int KernelPrices::slowest_rank(const std::vector<int>& rank_group, const Step& step) {
  std::map<int, int> by_hardware;
  for (const int rank : rank_group) by_hardware.try_emplace(hardware_of_[rank], rank);
  if (by_hardware.size() == 1) return rank_group[0];
  std::pair<Duration, int> slowest{{}, rank_group[0]};
  for (const auto& [hardware, rank] : by_hardware) {
    Duration total;
    for (const Task& task : step.tasks) {
      if (const auto* compute = std::get_if<Compute>(&task.work)) total += of(*compute, rank, false).time;
      if (const auto* timed = std::get_if<Timed>(&task.work); timed != nullptr && timed->like)
        total += of(*timed, rank).time;
    }
    if (total > slowest.first) slowest = {total, rank};
  }
  return slowest.second;
}

Duration KernelPrices::time_in_framework(const Kernel& kernel, const KernelCost& cost, int rank) const {
  if (is_timed_as_tuned(model_of(rank), kernel)) return cost.launch + (cost.time - cost.launch) * terms_.pass_factor;
  if (std::holds_alternative<Streaming>(kernel)) return cost.time;
  const auto* gemm = std::get_if<Gemm>(&kernel);
  double factor = terms_.matrix_factor;
  if (gemm != nullptr ? !gemm->rows.empty() : std::holds_alternative<Experts>(kernel)) factor *= terms_.expert_factor;
  if (std::holds_alternative<Attention>(kernel)) factor *= terms_.attention_factor;
  // A kernel that no fit prices is already taken at the datasheet's sustained clock.
  const bool is_sustained = cost.clock == ClockState::sustained || cost.trust.basis == Basis::datasheet;
  if (is_within_unit(cost.limit)) factor *= sustained_factor_ / (is_sustained ? 1 + terms_.sustained_slowdown : 1);
  return cost.time * factor;
}

const KernelPrice& KernelPrices::of(const Kernel& kernel, int rank, bool sustained) {
  const std::tuple key{key_of(kernel), hardware_of_[rank], sustained};
  if (const auto found = known_.find(key); found != known_.end()) return found->second;
  const Gpu& gpu = system_.gpu(rank);
  const KernelCost cost = kernel_cost(gpu, model_of(rank), with_library(kernel, model_of(rank), attention_));
  const Duration time = sustained ? time_in_framework(kernel, cost, rank) : cost.time;
  const double memory =
      cost.hbm_bytes / (gpu.hbm_bandwidth * model_of(rank).streaming.parameters.read_efficiency) / time;
  return known_[key] = {time, units_needed(gpu, kernel, cost), std::min(1.0, memory), cost.trust,
                        std::string(name_of(cost.limit))};
}

// The longest kernel speaks for the trust in all.
KernelPrice KernelPrices::of(const Compute& compute, int rank, bool sustained) {
  KernelPrice sum;
  Duration longest;
  for (const Kernel& kernel : compute.kernels) {
    const KernelPrice& each = of(kernel, rank, sustained);
    sum.time += each.time;
    sum.units += each.units * each.time.value;
    sum.memory += each.memory * each.time.value;
    if (each.time > longest) std::tie(longest, sum.trust) = std::tie(each.time, each.trust);
  }
  sum.units /= sum.time.value;
  sum.memory /= sum.time.value;
  return sum;
}

KernelPrice KernelPrices::of(const Timed& timed, int rank) {
  KernelPrice price{
      .time = seconds(1), .units = 1, .trust = {Basis::calibrated, 0, "the times were recorded or given"}};
  if (!timed.like && timed.kind != Timed::Kind::wait && system_.gpu(rank).changed)
    price.trust = {Basis::extrapolated, kScaledBand,
                   "work that is given by its time does not follow a what-if on the GPU"};
  if (!timed.like) return price;
  const KernelModel& recording = recorded_on_ ? *recorded_on_ : *models_[0];
  const auto* gemm = std::get_if<Gemm>(&*timed.like);
  const bool runs =
      gemm == nullptr || (computes_in(recording.gpu, gemm->dtype) && computes_in(model_of(rank).gpu, gemm->dtype));
  const Kernel like = runs ? *timed.like : Gemm{DataType::fp32, false, true, gemm->batch, gemm->m, gemm->n, gemm->k};
  const KernelPrice& now = of(like, rank, false);
  price.units = now.units;
  price.memory = now.memory;
  if (!recorded_on_ && system_.gpu(rank) == recording.gpu) return price;
  price.time = seconds(now.time / kernel_cost(recording.gpu, recording, like).time);
  price.trust = {Basis::extrapolated, kScaledBand, "recorded kernels are scaled to other hardware by the kernel model"};
  return price;
}

}  // namespace ringcast
