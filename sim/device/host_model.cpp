#include "sim/device/host_model.h"

#include <nlohmann/json.hpp>

#include "sim/core/facts.h"
#include "sim/core/text.h"

namespace ringcast {
namespace {

bool fits_cpu(const JsonView& match, const CpuId& cpu) {
  match.allow_only({"vendor", "family", "model"});
  const auto within = [&](const char* key, int id) {
    const auto ids = match.find(key);
    return !ids || ids->integer_range().holds(id);
  };
  return parse_word(match["vendor"], [](const std::string& text) { return choose(text, "vendor", kCpuVendorNames); }) ==
             static_cast<std::size_t>(cpu.vendor) &&
         within("family", cpu.family) && within("model", cpu.model);
}

// The match that asks for most wins, so that a file for one generation comes before one for its vendor.
std::string host_name_for(const CpuId& cpu) {
  std::pair<std::size_t, std::string> best{0, default_fact("host")};
  for (const std::string& name : fact_names("hosts")) {
    const auto match = load_fact("hosts", name).root().find("match");
    if (match && fits_cpu(*match, cpu) && match->json().size() > best.first) best = {match->json().size(), name};
  }
  return best.second;
}

}  // namespace

HostModel host_model_for(const CpuId& cpu) {
  const Fact& host = load_fact("hosts", host_name_for(cpu));
  return {host.name, read_cost_fact(host.root(), CostHome::host)};
}

}  // namespace ringcast
