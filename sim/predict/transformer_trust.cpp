#include "sim/predict/transformer_trust.h"

#include "sim/core/text.h"
#include "sim/predict/step_trust.h"

namespace ringcast {
namespace {

// All are judgements, in log time at the ends of the band. Real software is more often slower than faster.
constexpr double kUnmeasuredFramework = 0.25;
constexpr double kUnmeasuredFeature = 0.08, kUnmeasuredKind = 0.22, kFeatureOnOtherGpus = 0.04;
constexpr double kBelowShare = 0.6;
constexpr double kEachDoublingOfRanks = 0.02;
constexpr double kOtherHardware = 0.06;
constexpr double kGuessedFramework = 0.35;  // transformers took 1.15 to 2.1 times as long as the default
constexpr double kMisaligned = 0.3;
constexpr double kPoorFit = 0.25;
constexpr std::int64_t kShortSequence = 1024, kLongSequence = 16384;
// Hosts of one kind of machine launched kernels from 10% slower to twice as fast as the fitted ones.
constexpr double kSlowerHost = 0.25, kFasterHost = 0.6;
// The errors of a step's many kernels partly cancel.
constexpr double kKernelBandShare = 0.5;

// These change what limits a step, and not only by how much.
bool is_a_kind(const std::string& feature) {
  return std::ranges::count(kPhaseNames, feature) > 0 || feature == "experts" || feature == "unfused attention" ||
         feature == "fp32";
}

Doubts doubts_by(const MeasuredSteps& measured, const System& system, const Transformer& model,
                 const StepResult& step) {
  Doubts doubts;
  const std::string& name = model.framework.name;
  const auto add = [&](double doubt, const std::string& reason) { doubts.add(doubt, doubt * kBelowShare, reason); };
  const double residual = std::log1p(model.has_experts() ? measured.expert_band : measured.band);
  doubts.add(residual, residual);
  if (measured.count == 0) add(kUnmeasuredFramework, fmt::format("no step of {} was measured", name));
  const auto here = measured.seen.find(system.gpu(0).arch);
  for (const std::string& feature : measured.count > 0 ? features_of(model) : std::set<std::string>{}) {
    if (std::ranges::none_of(measured.seen, [&](const auto& gpu) { return gpu.second.contains(feature); })) {
      add(is_a_kind(feature) ? kUnmeasuredKind : kUnmeasuredFeature,
          fmt::format("no step of {} with {} was measured", name, feature));
    } else if (here != measured.seen.end() && !here->second.contains(feature)) {
      add(kFeatureOnOtherGpus, fmt::format("steps of {} with {} were measured only on other GPUs", name, feature));
    }
  }
  if (const double more = static_cast<double>(system.ranks.size()) / measured.ranks; more > 1) {
    add(kEachDoublingOfRanks * std::log2(more),
        fmt::format("the measured steps of {} reach only {}", name, counted(measured.ranks, "GPU")));
  }
  if (here == measured.seen.end() || system.node_types.size() > 1) {
    doubts.add({step.kernel_doubt.above * kKernelBandShare, step.kernel_doubt.below * kKernelBandShare},
               fmt::format("no step of {} was measured on these GPUs", name));
  } else if (!here->second.contains(system.gpu(0).product)) {
    doubts.add(kOtherHardware, kOtherHardware,
               fmt::format("the measured steps of {} ran on another product of this architecture", name));
  }
  return doubts;
}

// The logarithm of the time that the host needs to launch the step, over the step's.
double host_load(const Transformer& model, const StepResult& step) {
  if (model.as_graph || (model.framework.decodes_as_graph && model.phase != Transformer::Mode::prefill))
    return -INFINITY;
  double launches = 0;
  for (const WorkTotal& kernel : step.kernels) launches += static_cast<double>(kernel.count);
  for (const CallTotal& call : step.calls) launches += static_cast<double>(call.count);
  // Where it must wait for the GPU now and then, it holds the step up with less to do.
  const Duration waited = step.critical_time(WorkKind::wait) * 2;
  return std::log(
      std::max(microseconds(model.framework.terms.host_us_per_kernel * launches), std::min(waited, step.time)) /
      step.time);
}

// A faster host gains no more than the GPU now waits for it.
void add_host_doubt(const Transformer& model, const StepResult& step, Doubts& doubts) {
  const double slower = host_load(model, step) + kSlowerHost;
  const Duration waiting = std::min(step.critical_time(WorkKind::wait), step.rank_groups[step.busiest_rank_group].idle);
  if (slower <= 0) return;
  doubts.add(slower, std::min(kFasterHost, -std::log1p(-std::min(waiting / step.time, 0.99))),
             is_paced_by_host(model, step)
                 ? "the kernels are so short that the host sets the pace, unless it launches them as a graph"
                 : "");
}

}  // namespace

bool is_paced_by_host(const Transformer& model, const StepResult& step) {
  return host_load(model, step) > -kSlowerHost / 2;
}

std::set<std::string> features_of(const Transformer& model) {
  const bool generates = model.phase == Transformer::Mode::generate;
  std::set features{std::string(kPhaseNames.at(static_cast<std::size_t>(model.phase)))};
  if (generates) features = {"prefill", "decode"};
  const std::string type(size_of(model.dtype) == bytes(2) ? "16 bits" : name_of(model.dtype));
  features.insert(model.dtype == DataType::fp8 ? fmt::format("fp8 scaled by {}", name_of(model.scaling)) : type);
  features.emplace(model.seq < kShortSequence   ? "short sequences"
                   : model.seq <= kLongSequence ? "usual sequences"
                                                : "long sequences");
  const bool slides =
      std::ranges::any_of(model.layer_kinds, &LayerKind::slides) && model.window < model.seq + model.output_len;
  for (const auto& [feature, has] :
       {std::pair("experts", model.has_experts()),
        {"narrow experts", model.expert_dtype.has_value()},
        {"latent attention", model.has_latent_attention()},
        {"a sliding window", slides},
        {"unfused attention", !model.flash},
        {"lora", model.lora > 0},
        {"compile", model.compile && model.framework.compiled_fusion != model.framework.fusion},
        {"tp", model.tp > 1},
        {"tp 1", model.tp == 1},
        {"cp", model.cp > 1},
        {"ep", model.ep > 1},
        {"pp", model.pp > 1},
        {"fsdp", model.sharding == Transformer::Sharding::fsdp && model.shard_ranks > 1}}) {
    if (has) features.emplace(feature);
  }
  return features;
}

Trust trust_in_transformer(const System& system, const Transformer& model, const StepResult& step) {
  const auto trust_by = [&](const MeasuredSteps& measured, const std::string& whose, double more) {
    Doubts doubts = doubts_by(measured, system, model, step);
    doubts.add(more, more);
    if (measured.band > kPoorFit || more > kPoorFit) doubts.add(0, 0, "the site's own steps are far from the model's");
    add_communication_doubts(step, doubts);
    const auto here = measured.seen.find(system.gpu(0).arch);
    if (here == measured.seen.end() || !here->second.contains(kOwnHost)) add_host_doubt(model, step, doubts);
    if (model.guessed_framework) {
      doubts.add(kGuessedFramework, kUnmeasuredFeature,
                 "no 'framework' is named, so this is a lean PyTorch loop; transformers takes up to twice as long");
    }
    if (!system.options.set.empty()) doubts.add(kOtherHardware, kOtherHardware, "no step was measured under a what-if");
    for (const auto& [name, width] : {std::pair("hidden", model.hidden), {"ffn", model.ffn}}) {
      if (width % 8 != 0)
        doubts.add(kMisaligned, kMisaligned,
                   fmt::format("{} is no multiple of 8, which slows its GEMMs unless it is padded", name));
    }
    // Measured steps vouch for the kernels in them that were not fitted by themselves.
    if (here == measured.seen.end()) return doubts.applied_to(step.trust);
    return doubts.applied_to(
        {Basis::calibrated,
         {},
         fmt::format("fitted on {} of {}{}", counted(measured.count, "measured step"), model.framework.name, whose)});
  };
  const auto calibrated = read_step_model(system.model).calibrated;
  const auto own = calibrated.find(model.framework.name);
  if (own == calibrated.end()) return trust_by(model.framework.measured, "", 0);
  // A site's correction may not hold for a step that is unlike its own.
  const MeasuredSteps& site = own->second;
  Trust by_site = trust_by(site, " on this site", 0);
  Trust shipped = trust_by(model.framework.measured, fmt::format(", and corrected by {} of this site", site.count),
                           std::hypot(std::log1p(site.correction) / 2,
                                      site.band > model.framework.measured.band ? std::log1p(site.band) : 0));
  return by_site.band <= shipped.band ? by_site : shipped;
}

}  // namespace ringcast
