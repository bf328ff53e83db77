#include "sim/device/model_migration.h"

#include <nlohmann/json.hpp>

#include "sim/core/data_folder.h"
#include "sim/core/files.h"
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

// In version 1, network_latency.* was the whole of a hop.
void keep_whole_hops(Json& parameters) {
  for (const char* name : {"network_latency.ll", "network_latency.ll128", "network_latency.simple"}) {
    if (!parameters.contains(name)) continue;
    parameters["transport_latency"] = model_entry(0, "us", "included in network_latency.*");
  }
}

// Version 1 had no PAT, so it explained the runs that may have used it by rings. Only rings give those runs back.
void keep_rings(Json& collectives, const JsonView& section) {
  const auto calibration = section.find("calibration");
  if (!calibration) return;
  const std::vector<JsonView> series = calibration->items_under("series");
  const bool may_be_pat = std::any_of(series.begin(), series.end(), [](const JsonView& each) {
    const std::string collective = each["collective"].text();
    return (collective == "all_gather" || collective == "reduce_scatter") && each["nodes"].number() > 1 &&
           each["gpus"].number() == 1;
  });
  if (may_be_pat) collectives["fitted_without"] = {"pat"};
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
  keep_rings(part["collectives"], root["collectives"]);
  refine_tuning(part["collectives"], arch);
  if (part["collectives"].contains("parameters")) keep_whole_hops(part["collectives"]["parameters"]);
}

}  // namespace ringcast
