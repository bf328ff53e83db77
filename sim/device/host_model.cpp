#include "sim/device/host_model.h"

#include <nlohmann/json.hpp>

#include "sim/core/data_folder.h"
#include "sim/core/facts.h"
#include "sim/core/text.h"

namespace ringcast {
namespace {

// The libraries write AMD's family 25 as 175, the two nibbles of its extended and its base family.
int family_of(const CpuId& cpu) {
  return cpu.vendor == CpuVendor::amd && cpu.family > 127 ? 15 + cpu.family / 16 : cpu.family;
}

// Zero unless it fits. The match that asks for most is closest, and of those the one with the narrowest ranges.
std::pair<std::size_t, std::int64_t> closeness(const JsonView& match, const CpuId& cpu) {
  match.allow_only({"vendor", "family", "model"});
  const auto ids = [&](const char* key) {
    return match.find(key) ? match[key].integer_range() : IntegerRange{0, INT32_MAX};
  };
  const IntegerRange families = ids("family"), models = ids("model");
  const std::size_t vendor = word_among(match["vendor"], "vendor", kCpuVendorNames);
  if (vendor != static_cast<std::size_t>(cpu.vendor) || !models.holds(cpu.model) ||
      !(families.holds(cpu.family) || families.holds(family_of(cpu)))) {
    return {};
  }
  return {match.json().size(), families.least - families.most + models.least - models.most};
}

std::string host_name_for(const CpuId& cpu) {
  std::string best = default_fact("host");
  std::pair<std::size_t, std::int64_t> closest;
  for (const std::string& name : fact_names("hosts")) {
    const auto match = load_fact("hosts", name).root().find("match");
    if (match && closeness(*match, cpu) > closest) std::tie(closest, best) = std::pair(closeness(*match, cpu), name);
  }
  return best;
}

HostModel read_host(const CpuId& cpu) {
  const Fact& fact = load_fact("hosts", host_name_for(cpu));
  fact.root().allow_only({"version", "like", "note", "match", "sockets", "parameters"});
  HostModel host{fact.name, {}, read_cost_fact("hosts", fact.name, CostHome::host)};
  for (const JsonView& count : fact.root().items_under("sockets"))
    host.sockets.push_back(static_cast<int>(count.integer(1, 64)));
  // The default stands for what hosts have in common, and no real one is just that.
  if (!fact.root().find("match")) host.values = borrowed(host.values);
  return host;
}

}  // namespace

HostModel host_model_for(const CpuId& cpu) {
  thread_local std::map<std::tuple<std::string, CpuVendor, int, int>, HostModel> known;
  const std::tuple key(data_path("facts/hosts").string(), cpu.vendor, cpu.family, cpu.model);
  return known.contains(key) ? known[key] : known[key] = read_host(cpu);
}

}  // namespace ringcast
