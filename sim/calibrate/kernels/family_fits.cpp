// Fits the families that have mechanisms alone: streaming, rows, attention, experts and CLBlast's kernels.
#include "sim/calibrate/kernels/kernel_fit.h"
#include "sim/core/text.h"

namespace ringcast {
namespace {

// Libraries differ far more in these families than the defaults can foresee.
constexpr double kLibrarySpread = 1;
// The rows of one layer share the luck of its tuning, so they say little each. Chosen by cross-validation.
constexpr double kPooledExpertsSpread = 0.1;
constexpr double kExpertsSpread = 0.04;

// `group` names what is held out together, and `cost` prices a kernel of type Shape.
template <class Shape, class Parameters, class Group, class Cost>
Assessment fit_family(const std::string& name, const KernelTimings& rows, const KernelModel& model,
                      const std::vector<Parameters>& priors, Fit<Parameters>& fit, const std::string& group_noun,
                      const Group& group, const Cost& cost, double spread = 0.5) {
  FitTargets targets{.group_noun = group_noun};
  for (const auto& row : rows) {
    targets.times.push_back(row.time);
    targets.groups.push_back(group(std::get<Shape>(row.kernel)));
  }
  const auto predict = [&](const Parameters& trial, std::size_t row) {
    const KernelCost priced = cost(trial, std::get<Shape>(rows[row].kernel));
    return rows[row].includes_launch ? priced.time : priced.time - priced.launch;
  };
  Assessment assessment = fit_and_assess(name, targets, priors, fit.parameters, predict, spread);
  // A steady rate vouches only for kernels long enough that their launch hardly counts.
  std::set<KernelCell> cells;
  for (const auto& row : rows) {
    if (row.includes_launch || row.time > 5 * cost(fit.parameters, std::get<Shape>(row.kernel)).launch)
      cells.insert(cell_of(model, row.kernel));
  }
  fit.evidence = assessment.evidence(cells);
  return assessment;
}

template <class Parameters>
Parameters nearest_parameters(const Gpu& gpu, const Fits<Parameters>& fits, const KernelKind& kind) {
  const auto* nearest = nearest_fit(gpu, fits, kind);
  return nearest && nearest->first.form == kind.form ? nearest->second.parameters : Parameters{};
}

std::string array_size_text(const Streaming& stream) {
  return fmt::format("{:016.0f}", size_of(stream.dtype).value * stream.m * stream.n);
}

std::vector<AttentionParameters> attention_priors(const AttentionParameters& base, KernelForm form) {
  std::vector<AttentionParameters> priors{base};
  if (form == KernelForm::decode || form == KernelForm::latent) {
    for (const double tile : {16, 64, 128}) {
      for (const double groups : {1, 2, 4}) {
        priors.push_back(base);
        std::tie(priors.back().decode_tile, priors.back().decode_groups) = std::pair(tile, groups);
      }
    }
    return priors;
  }
  for (const double tile : {64, 128, 192, 256}) {
    for (const double paired : {0, 1}) {
      priors.push_back(base);
      std::tie(priors.back().tile, priors.back().paired) = std::pair(tile, paired);
    }
  }
  return priors;
}

}  // namespace

std::vector<Assessment> fit_streaming(const std::vector<KernelTable>& tables, KernelModel& model) {
  const KernelTimings& rows = tables.at(0).rows;
  const auto in_state = [&](CacheState state) {
    return std::ranges::count_if(rows, [&](const auto& row) { return std::get<Streaming>(row.kernel).cache == state; });
  };
  if (in_state(CacheState::warm) != in_state(CacheState::cold)) {
    model.usual_cache = in_state(CacheState::warm) > in_state(CacheState::cold) ? CacheState::warm : CacheState::cold;
  }
  return {fit_family<Streaming>("streaming", rows, model, {model.streaming.parameters}, model.streaming, "sizes",
                                array_size_text, [&](const auto& trial, const Streaming& stream) {
                                  return streaming_cost(model.gpu, trial, stream,
                                                        stream.cache.value_or(model.usual_cache));
                                })};
}

std::vector<Assessment> fit_rows(const std::vector<KernelTable>& tables, KernelModel& model) {
  const auto cost = [&](const RowParameters& trial, const Streaming& stream) {
    return rows_cost(model.gpu, trial, model.streaming.parameters, stream, stream.cache.value_or(model.usual_cache));
  };
  std::vector<Assessment> assessments;
  for (const auto& [kind, rows] : tables) {
    // A fit that starts with memory as the limit never sees that a unit takes one row at a time.
    std::vector<RowParameters> priors(2, nearest_parameters(model.gpu, model.rows, kind));
    priors[1].long_rows = 1;
    assessments.push_back(fit_family<Streaming>(to_string(kind), rows, model, priors, model.rows[kind], "sizes",
                                                array_size_text, cost, kLibrarySpread));
  }
  return assessments;
}

std::vector<Assessment> fit_attention(const std::vector<KernelTable>& tables, KernelModel& model) {
  const auto shape = [](const Attention& attention) {
    return fmt::format("{} {} {}", attention.seq_kv, attention.heads, attention.head_dim);
  };
  const auto cost = [&](const AttentionParameters& trial, const Attention& attention) {
    return attention_cost(model.gpu, trial, model.streaming.parameters, attention);
  };
  std::vector<Assessment> assessments;
  std::map<std::optional<AttentionLibrary>, std::size_t> rows_of_library;
  for (const auto& [kind, rows] : tables) {
    const auto priors = attention_priors(nearest_parameters(model.gpu, model.attention, kind), kind.form);
    assessments.push_back(fit_family<Attention>("attention " + to_string(kind), rows, model, priors,
                                                model.attention[kind], "(keys, heads, head size) families", shape, cost,
                                                kLibrarySpread));
    if (kind.form == KernelForm::plain) rows_of_library[kind.library] += rows.size();
  }
  if (!rows_of_library.empty())
    model.usual_library =
        std::ranges::max_element(rows_of_library, {}, [](const auto& entry) { return entry.second; })->first;
  drop_other_clocks(tables, model.attention);
  return assessments;
}

// Every type starts from one fit on the rows of all, so that a short table borrows what it cannot show.
std::vector<Assessment> fit_experts(const std::vector<KernelTable>& tables, KernelModel& model) {
  const auto shape = [](const Experts& layer) {
    return fmt::format("{} {} {}", layer.experts, layer.hidden, layer.expert_ffn);
  };
  const auto cost = [&](const ExpertParameters& trial, const Experts& layer) {
    return experts_cost(model.gpu, trial, layer);
  };
  KernelTimings all;
  for (const KernelTable& table : tables) all.insert(all.end(), table.rows.begin(), table.rows.end());
  // It is only a start, so its rows make one group, and nothing is held out.
  const auto one_group = [](const Experts&) { return std::string(); };
  Fit<ExpertParameters> pooled;
  fit_family<Experts>("", all, model, {nearest_parameters(model.gpu, model.experts, tables.at(0).kind)}, pooled, "",
                      one_group, cost, kPooledExpertsSpread);

  std::vector<Assessment> assessments;
  assessments.reserve(tables.size());
  for (const auto& [kind, rows] : tables) {
    assessments.push_back(fit_family<Experts>("moe " + to_string(kind), rows, model, {pooled.parameters},
                                              model.experts[kind], "layer shapes", shape, cost, kExpertsSpread));
  }
  drop_other_clocks(tables, model.experts);
  return assessments;
}

std::vector<Assessment> fit_clblast(const std::vector<KernelTable>& tables, KernelModel& model) {
  KernelTimings rows = tables.at(0).rows;
  for (auto& row : rows) row.kernel = with_tuning(model, std::get<Clblast>(row.kernel));
  const auto tuning = [](const Clblast& kernel) {
    std::string values;
    for (const auto& entry : kernel.parameters) values += fmt::format("{} ", entry.second);
    return values;
  };
  const StreamingParameters& memory = model.streaming.parameters;
  if (is_xgemm(std::get<Clblast>(rows[0].kernel))) {
    return {fit_family<Clblast>(
        "xgemm", rows, model, {model.xgemm.parameters}, model.xgemm, "parameter sets", tuning,
        [&](const auto& trial, const Clblast& kernel) { return xgemm_cost(model.gpu, trial, memory, kernel); })};
  }
  return {fit_family<Clblast>("tiled", rows, model, {model.tiled.parameters}, model.tiled, "parameter sets", tuning,
                              [&](const auto& trial, const Clblast& kernel) {
                                return tiled_cost(model.gpu, trial, memory, kernel,
                                                  kernel.cache.value_or(model.usual_cache));
                              })};
}

}  // namespace ringcast
