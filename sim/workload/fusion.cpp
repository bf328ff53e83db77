#include "sim/workload/fusion.h"

#include <cmath>
#include <map>
#include <mutex>

#include "sim/core/facts.h"

namespace ringcast {
namespace {

constexpr int kMostOfAPass = 1000;
// A pass that broadcasts, or walks a transposed or sliced tensor, takes about this much longer than one that does not.
constexpr double kStridedFactor = 2;

double amount_in(const JsonView& object, const char* key, double usual) {
  const auto value = object.find(key);
  if (value && !(value->number() >= 0 && value->number() <= kMostOfAPass))
    fail_at(value->place(), "must be from 0 to {}", kMostOfAPass);
  return value ? value->number() : usual;
}

FusedPass read_fused_pass(const JsonView& pass) {
  constexpr std::array<std::string_view, 5> kOps{"copy", "elementwise", "column_sum", "norm", "softmax"};
  pass.allow_only({"op", "in", "out", "fp32", "times", "share", "strided"});
  const auto count = [&](const char* key) { return static_cast<int>(amount_in(pass, key, 1)); };
  const auto flag = [&](const char* key) { return pass.find(key) && pass[key].boolean(); };
  return {static_cast<Streaming::Op>(pass.find("op") ? word_among(pass["op"], "op", kOps) : 1),
          count("in"),
          count("out"),
          flag("fp32"),
          count("times"),
          amount_in(pass, "share", 1) * (flag("strided") ? kStridedFactor : 1)};
}

Fusion read_fusion(const JsonView& root) {
  std::vector<std::string> keys{"version", "like", "note"};
  Fusion fusion;
  for (std::size_t work = 0; work < kSmallWorkNames.size(); ++work) {
    if (!root.find(keys.emplace_back(kSmallWorkNames.at(work)))) continue;
    const JsonView entry = root[keys.back()];
    entry.allow_only({"note", "forward", "backward", "keeps"});
    Recipe& recipe = fusion.recipes.at(work);
    for (const JsonView& pass : entry.items_under("forward")) recipe.forward.push_back(read_fused_pass(pass));
    for (const JsonView& pass : entry.items_under("backward")) recipe.backward.push_back(read_fused_pass(pass));
    recipe.keeps = amount_in(entry, "keeps", 0);
  }
  root.allow_only(keys);
  return fusion;
}

std::int64_t whole_count(double count) { return static_cast<std::int64_t>(std::clamp(std::ceil(count), 1.0, 1e18)); }

Kernel kernel_of(const FusedPass& pass, DataType narrow, double rows, double width) {
  const DataType type = pass.wide ? DataType::fp32 : narrow;
  if (pass.op <= Streaming::Op::elementwise)
    return array_pass(type, rows * width * pass.share, pass.inputs, pass.outputs);
  Streaming kernel{pass.op,         type, whole_count(rows * pass.share), whole_count(width), pass.inputs, pass.outputs,
                   CacheState::cold};
  if (pass.op == Streaming::Op::reduction) std::swap(kernel.m, kernel.n);
  return kernel;
}

}  // namespace

// Models point into these, from any thread.
const Fusion& load_fusion(const std::string& name) {
  static std::mutex mutex;
  static std::map<std::string, Fusion> known;
  const Fact& fact = load_fact("fusions", name);
  const std::scoped_lock lock(mutex);
  const auto found = known.find(fact.file);
  return found != known.end() ? found->second : known.emplace(fact.file, read_fusion(fact.root())).first->second;
}

std::vector<Kernel> kernels_of(const std::vector<FusedPass>& passes, DataType type, double rows, double width) {
  std::vector<Kernel> kernels;
  for (const FusedPass& pass : passes) kernels.insert(kernels.end(), pass.times, kernel_of(pass, type, rows, width));
  return kernels;
}

Kernel array_pass(DataType type, double elements, int inputs, int outputs) {
  constexpr double kLongestRow = 4096;
  const auto length = static_cast<std::int64_t>(std::clamp(elements, 1.0, kLongestRow));
  return Streaming{
      Streaming::Op::elementwise, type, whole_count(elements / kLongestRow), length, inputs, outputs, CacheState::cold};
}

}  // namespace ringcast
