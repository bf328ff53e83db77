// What nccl-tests writes with -J: one document with the arguments, the environment, the devices and the results.
#include <nlohmann/json.hpp>

#include "sim/core/json.h"
#include "sim/core/text.h"
#include "sim/measure/collectives/collective_readers.h"

namespace ringcast {
namespace {

CollectiveRun document_settings(const JsonView& root) {
  CollectiveRun run{root.place()};
  const auto arguments = root["args"].items();
  const std::string program = arguments.empty() ? "" : std::filesystem::path(arguments[0].text()).filename().string();
  for (const std::string_view name : kCollectiveNames) {
    if (program.starts_with(fmt::format("{}_perf", name))) run.collective = parse_collective(name);
  }
  if (const auto version = root.find("nccl_version"))
    run.library = library_from_code("nccl", version->integer(0, 999999));
  for (const JsonView& variable : root.items_under("env")) {
    if (variable.text().starts_with("NCCL_")) run.env.push_back(variable.text());
  }
  const JsonView config = root["config"];
  const bool graph = config.find("graph") && config["graph"].number() > 0;
  run.launch = graph ? Launch::graph : config["ngpus"].number() > 1 ? Launch::single_process : Launch::process_per_gpu;
  const auto devices = config["devices"].items();
  for (const JsonView& device : devices) {
    const std::string host = device["hostname"].text();
    if (std::count(run.hosts.begin(), run.hosts.end(), host) == 0) run.hosts.push_back(host);
  }
  if (!devices.empty()) std::tie(run.ranks, run.nodes) = std::pair<int, int>(devices.size(), run.hosts.size());
  return run;
}

}  // namespace

bool is_nccl_tests_json(const InputFile& file) {
  return trim(file.text).starts_with('{') && contains(file.text, "\"nccl_version\"");
}

void read_nccl_tests_json(const InputFile& file, Measurements& into) {
  const Json document = parse_json(file.text, file.name());
  const JsonView root(document, file.name());
  const std::size_t first = into.collectives.size();
  CollectiveRun run = document_settings(root);
  for (const JsonView& result : root["results"].items()) {
    run.type = parse_word(result["type"], parse_data_type);
    std::optional<Duration> time;
    for (const char* placement : {"in_place", "out_of_place"}) {
      const auto timing = result.find(placement);
      if (!timing || !timing->is_object()) continue;
      if (const auto wrong = timing->find("nwrong"); wrong && wrong->is_number() && wrong->number() > 0) {
        fail_on_wrong_results(timing->place(), wrong->text() + " wrong values");
      }
      time = microseconds((*timing)[timing->find("time") ? "time" : "cpu_time"].number());
      run.in_place = std::string_view(placement) == "in_place";
    }
    if (time) add_point(run, {bytes(result["size"].number()), *time}, first, into);
  }
}

}  // namespace ringcast
