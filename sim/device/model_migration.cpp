#include "sim/device/model_migration.h"

#include <nlohmann/json.hpp>

#include "sim/core/data_folder.h"
#include "sim/core/files.h"
#include "sim/device/collective_costs.h"
#include "sim/device/model_file.h"

namespace ringcast {
namespace {

// Version 1 told some architectures of one family apart by name. Now each has a family of its own, and its shipped
// model says which it had before.
void refine_tuning(Json& collectives, const std::string& arch) {
  std::error_code ignored;
  const std::filesystem::path file = data_path("models") / arch / "collectives.json";
  if (!collectives.contains("tuning") || !std::filesystem::is_regular_file(file, ignored)) return;
  const Json shipped = parse_json(read_text(file, mib(16)), file.string());
  const JsonView section = JsonView(shipped, file.string())["collectives"];
  const auto former = section.find("former_tuning");
  if (former && former->json() == collectives["tuning"]) collectives["tuning"] = section["tuning"].text();
}

// A version 1 model that lists all its parameters knew none of these mechanisms, and explained their cost by others.
void turn_off_later_mechanisms(Json& parameters) {
  const auto give = [&](std::initializer_list<const char*> names, double value) {
    for (const char* name : names)
      parameters.emplace(name, model_entry(value, cost_parameter(name).unit, "no part of a version 1 model"));
  };
  give({"fabric_latency", "protocol_latency.ll128", "protocol_latency.simple", "slice_overhead", "nvls_channel_rate",
        "cut_through_share", "ll_network_channel_rate", "message_time.ll", "message_time.simple", "port_limit",
        "socket_bandwidth", "host_memory_bandwidth"},
       0);
  give({"root_efficiency", "host_read_efficiency", "socket_efficiency"}, 1);
}

// Its fit explained the runs by the library's rules as they were then known, and only those give the runs back. That
// holds for PAT only if it may have run.
void keep_the_fit(Json& collectives, const JsonView& calibration) {
  const std::vector<JsonView> series = calibration.items_under("series");
  const bool may_be_pat = std::any_of(series.begin(), series.end(), [](const JsonView& each) {
    const std::string collective = each["collective"].text();
    return (collective == "all_gather" || collective == "reduce_scatter") && each["nodes"].number() > 1 &&
           each["gpus"].number() == 1;
  });
  if (may_be_pat) collectives["fitted_without"] = {"pat"};
  collectives["former_rules"] = "1";
  for (const CostParameter& parameter : cost_parameters()) {
    const auto entry = collectives["parameters"].find(parameter.name);
    if (entry != collectives["parameters"].end() && entry->is_object()) entry->emplace("doubt", parameter.site_spread);
  }
}

}  // namespace

void migrate_model(Json& part, const std::string& file) {
  const JsonView root(part, file);
  if (root.version(kModelVersion) == kModelVersion) return;
  const std::string arch = root.find("arch") ? root["arch"].text() : "";
  part["version"] = kModelVersion;
  if (part.contains("gpu") && part["gpu"].is_object())
    part["gpu"].emplace("vendor", arch.starts_with("gfx") ? "AMD" : "NVIDIA");
  if (!part.contains("collectives")) return;
  Json& collectives = part["collectives"];
  refine_tuning(collectives, arch);
  const auto parameters = root["collectives"].find("parameters");
  if (!parameters || !parameters->is_object() || collectives.contains("like")) return;
  if (const auto calibration = root["collectives"].find("calibration")) keep_the_fit(collectives, *calibration);
  turn_off_later_mechanisms(collectives["parameters"]);
}

}  // namespace ringcast
