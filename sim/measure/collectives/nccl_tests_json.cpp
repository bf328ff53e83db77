// What nccl-tests writes with -J: one document with the arguments, the environment, the devices and the results.
#include <nlohmann/json.hpp>

#include "sim/core/json.h"
#include "sim/core/text.h"
#include "sim/measure/collectives/collective_readers.h"
#include "sim/measure/collectives/tests_header.h"
#include "sim/measure/collectives/tests_table.h"

namespace ringcast {
namespace {

// There is an entry for each process, which names the first of its GPUs.
std::vector<RankLine> ranks_in(const JsonView& config) {
  const auto count = [&](const char* key) { return config.find(key) ? config[key].integer(1, 1024) : 1; };
  const auto text = [](const JsonView& device, const char* key) { return device.find(key) ? device[key].text() : ""; };
  const auto each = count("ngpus") * count("nthreads");
  std::vector<RankLine> ranks;
  for (const JsonView& device : config["devices"].items()) {
    if (ranks.size() + each > kMostRanks) fail_at(device.place(), "more than the limit of {} ranks", kMostRanks);
    RankLine rank{static_cast<int>(to_integer(text(device, "group")).value_or(0)), device["hostname"].text(),
                  text(device, "pid"), std::nullopt, text(device, "device_info")};
    for (int gpu = 0; gpu < each; ++gpu) {
      if (device.find("device")) rank.device = device["device"].integer(0, kMostRanks) + gpu;
      ranks.push_back(rank);
    }
  }
  return ranks;
}

CollectiveRun document_settings(const JsonView& root) {
  CollectiveRun run{root.place()};
  const auto arguments = root["args"].items();
  const std::string program = arguments.empty() ? "" : std::filesystem::path(arguments[0].text()).filename().string();
  if (contains(program, "_perf")) name_collective(program.substr(0, program.find("_perf")), run);
  if (const auto version = root.find("nccl_version"))
    run.library = library_from_code("nccl", version->integer(0, 999999));
  for (const JsonView& variable : root.items_under("env")) {
    if (is_library_setting(variable.text())) run.env.push_back(variable.text());
  }
  const JsonView config = root["config"];
  const auto exceeds = [&](const char* key, double least) {
    const auto value = config.find(key);
    return value && (value->is_number() ? value->number() > least : value->json() == true || value->json() == "true");
  };
  run.launch = exceeds("graph", 0)   ? Launch::graph
               : exceeds("ngpus", 1) ? Launch::single_process
                                     : Launch::process_per_gpu;
  if (exceeds("aggregated_iterations", 1)) run.timing = CallTiming::grouped;
  if (exceeds("blocking_collectives", 0)) run.timing = CallTiming::blocking;
  const std::vector<RankLine> ranks = ranks_in(config);
  place_ranks(ranks, run);
  for (const RankLine& rank : ranks) run.evidence.processes.emplace(rank.host, rank.pid);
  return run;
}

}  // namespace

bool is_nccl_tests_json(const InputFile& file) {
  return trim(file.text).starts_with('{') && contains(file.text, "\"nccl_version\"");
}

void read_nccl_tests_json(const InputFile& file, Measurements& into) {
  // The tests write it as they go.
  if (std::ranges::count(file.text, '{') > std::ranges::count(file.text, '}') && !Json::accept(file.text)) {
    into.failed_runs.push_back(
        {.place = {file.name()},
         .failure = RunFailure{RunFailure::Kind::stopped, {{file.name()}}, "its JSON is never closed"}});
    return;
  }
  const Json document = parse_json(file.text, file.name());
  const JsonView root(document, file.name());
  const std::size_t first = into.collectives.size();
  CollectiveRun run = document_settings(root);
  std::size_t untimed = 0;
  for (const JsonView& result : root["results"].items()) {
    run.type = parse_word(result["type"], parse_data_type);
    std::optional<Duration> time;
    for (const char* placement : {"in_place", "out_of_place"}) {
      const auto timing = result.find(placement);
      if (!timing || !timing->is_object()) continue;
      if (const auto wrong = timing->find("nwrong"); wrong && wrong->is_number() && wrong->number() > 0) {
        return fail_for_wrong_results(run, timing->place(), wrong->text() + " values are wrong", first, into);
      }
      time = timing->find("time") ? microseconds((*timing)["time"].number())
                                  : time_from_bandwidth(bytes(result["size"].number()), (*timing)["alg_bw"].number());
      run.in_place = std::string_view(placement) == "in_place";
    }
    if (time) add_point(run, {bytes(result["size"].number()), *time}, first, into);
    untimed += time ? 0 : 1;
  }
  if (untimed > 0) warn_of_host_times(file.name(), untimed, into.warnings);
}

}  // namespace ringcast
