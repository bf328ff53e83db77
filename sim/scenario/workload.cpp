#include "sim/scenario/workload.h"

#include <cmath>

#include "sim/core/text.h"

namespace ringcast {
namespace {

struct WorkloadKind {
  const char* name;
  PointWorkload (*read)(const JsonView&, InputFiles&);
};

constexpr WorkloadKind kWorkloadKinds[] = {
    {"collective", read_collective_workload},   {"kernel", read_kernel_workload}, {"ops", read_ops_workload},
    {"transformer", read_transformer_workload}, {"trace", read_trace_workload},   {"jobs", read_jobs_workload},
};

}  // namespace

std::string InputFiles::add(const std::string& relative) { return paths.emplace_back((folder / relative).string()); }

std::vector<std::string> workload_kinds() {
  std::vector<std::string> names;
  for (const WorkloadKind& kind : kWorkloadKinds) names.emplace_back(kind.name);
  return names;
}

PointWorkload read_workload(const JsonView& workload, InputFiles& files) {
  workload.allow_only(workload_kinds());
  for (const WorkloadKind& kind : kWorkloadKinds) {
    const auto value = workload.find(kind.name);
    if (!value || workload.members().size() != 1) continue;
    PointWorkload result = kind.read(*value, files);
    result.kind = kind.name;
    return result;
  }
  fail_at(workload.place(), "must hold exactly one of {}", join(workload_kinds(), ", "));
}

Fields system_fields(const System& system) {
  const std::int64_t on_first_node = std::count_if(
      system.ranks.begin(), system.ranks.end(), [&](const GpuId& rank) { return rank.node == system.ranks[0].node; });
  Fields fields{{"nodes", std::int64_t{system.cluster.nodes()}},
                {"gpus", on_first_node},
                {"ranks", static_cast<std::int64_t>(system.ranks.size())}};
  const Blueprint& blueprint = system.cluster.blueprint();
  if (blueprint.network.is_generated() && blueprint.network.kind != Network::Kind::non_blocking) {
    const FabricCounts counts = count_parts(system.cluster.cabling(), blueprint);
    fields.insert(fields.end(), {{"switches", std::int64_t{counts.all_switches()}, true},
                                 {"cables", std::int64_t{counts.host_cables + counts.switch_cables}, true}});
  }
  return fields;
}

void add_slowdown(Duration alone, Result& result) {
  result.fields.insert(
      result.fields.end(),
      {{"alone_us", alone.us(), true},
       {"slowdown_percent", alone == Duration{} ? 0 : std::round(1e4 * (*result.time / alone - 1)) / 100 + 0.0, true}});
}

void add_held_time(Result& result) {
  if (result.flip && result.flip->held_time) result.fields.push_back({"held_time_us", result.flip->held_time->us()});
}

std::vector<std::string> texts_in(const JsonView& value) {
  std::vector<std::string> texts;
  for (const JsonView& item : value.one_or_more()) texts.push_back(item.text());
  return texts;
}

}  // namespace ringcast
