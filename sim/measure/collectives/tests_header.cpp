#include "sim/measure/collectives/tests_header.h"

#include "sim/core/text.h"

namespace ringcast {
namespace {

using HeaderWords = std::vector<std::string>;

// The words are in lower case.
std::optional<std::int64_t> number_after(const HeaderWords& words, std::initializer_list<std::string_view> keys,
                                         std::int64_t most = kMostRanks) {
  for (std::size_t i = 0; i + 1 < words.size(); ++i) {
    const auto number = std::ranges::count(keys, words[i]) > 0 ? to_integer(words[i + 1]) : std::nullopt;
    if (number >= 0 && number <= most) return number;
  }
  return std::nullopt;
}

// "#  Rank  0 Group  0 Pid 1000 on node0 device  0 [0000:18:00] NVIDIA H100 80GB HBM3"
void read_rank_line(std::string_view line, const HeaderWords& words, std::map<int, RankLine>& ranks) {
  const auto rank = number_after(words, {"rank"}), pid = number_after(words, {"pid"}, INT32_MAX);
  const std::size_t on = lower(line).find(" on ");
  if (!rank || !pid || on == std::string::npos) return;
  const std::string_view rest = line.substr(on + 4);
  if (const auto host = words_of(rest); !host.empty()) {
    ranks.try_emplace(*rank, RankLine{static_cast<int>(number_after(words, {"group"}).value_or(0)),
                                      std::string(host[0]), std::to_string(*pid), number_after(words, {"device"}),
                                      std::string(trim(text_after(rest, "]")))});
  }
}

}  // namespace

void TestsHeader::read(std::string_view line) {
  const std::string lowered = lower(line);
  const HeaderWords words = split(lowered, " \t:#/()");
  if (contains(lowered, "concluded")) return;
  for (const std::string& word : words) {
    // libfabric has a provider named ofi_hook_perf.
    const auto is_its_stem = [&](std::string_view name) { return word.starts_with(name); };
    const bool is_a_test = std::ranges::any_of(kCollectiveNames, is_its_stem) || is_its_stem("hypercube");
    if (is_a_test && word.ends_with("_perf")) program = word.substr(0, word.size() - 5);
    if (words.size() == 1 && std::ranges::count(kCollectiveNames, word) > 0) program = word;
  }
  // Options differ by their case, and other programs have the same ones.
  const HeaderWords options = split(text_after(line, "_perf "), " \t");
  if (const auto count = number_after(words, {"nthread", "nthreads"})) threads = count;
  if (const auto count = number_after(options, {"-g"})) gpus_per_thread = count;
  if (const auto count = number_after(words, {"ngpus"})) gpus_per_thread = count;
  if (contains(lowered, "nthread") || contains(lowered, "reducing maxbytes")) {
    graph |= number_after(words, {"graph"}) > 0;
    if (const auto size = number_after(words, {"maxbytes", "to"}, INT64_MAX)) largest = size;
    if (const auto each = number_after(words, {"step"}, INT64_MAX)) step = each;
    step_is_factor |= contains(lowered, "(factor)");
    if (number_after(split(text_after(lowered, "agg "), " :"), {"iters"}) > 1) timing = CallTiming::grouped;
  }
  graph |= number_after(options, {"-G"}) > 0;
  if (contains(lowered, "blocking enabled") || number_after(options, {"-z"}) > 0) timing = CallTiming::blocking;
  read_rank_line(line, words, ranks);
}

void TestsHeader::describe(CollectiveRun& run) const {
  name_collective(program, run);
  std::vector<RankLine> lines;
  for (const auto& [rank, line] : ranks) {
    lines.push_back(line);
    run.evidence.processes.emplace(line.host, line.pid);
  }
  place_ranks(lines, run);
  // A copy may leave out most of the ranks.
  const bool is_whole = !ranks.empty() && ranks.rbegin()->first + 1 == std::ssize(ranks);
  if (!is_whole) run.ranks = run.nodes = std::nullopt;
  run.timing = timing;
  if (gpus_per_thread) run.launch = gpus_per_thread > 1 ? Launch::single_process : Launch::process_per_gpu;
  if (graph) run.launch = Launch::graph;
}

std::optional<Bytes> TestsHeader::size_after(Bytes size) const {
  if (!largest || !(step > (step_is_factor ? 1 : 0))) return std::nullopt;
  // The printed size is rounded down to whole elements for each rank, so the one asked for may be a little larger.
  const double next = step_is_factor ? size.value * *step : size.value + *step;
  return next <= *largest && size.value < *largest * 0.99 ? std::optional(bytes(next)) : std::nullopt;
}

void name_collective(const std::string& program, CollectiveRun& run) {
  if (std::ranges::count(kCollectiveNames, program) > 0) {
    run.collective = parse_collective(program);
  } else {
    run.unmodelled_test = program.empty() ? "" : program + "_perf";
  }
}

void place_ranks(const std::vector<RankLine>& ranks, CollectiveRun& run) {
  if (ranks.empty()) return;
  std::set<std::string> hosts, of_first_group;
  std::map<int, std::vector<int>> devices;
  run.ranks = 0;
  for (const RankLine& rank : ranks) {
    if (hosts.insert(rank.host).second) run.hosts.push_back(rank.host);
    if (rank.device && rank.host == ranks[0].host) devices[rank.group].push_back(*rank.device);
    run.is_split |= rank.group != ranks[0].group;
    if (rank.group != ranks[0].group) continue;
    ++*run.ranks;
    of_first_group.insert(rank.host);
  }
  run.nodes = of_first_group.size();
  run.gpu = ranks[0].gpu;
  run.devices = devices[ranks[0].group];
  devices.erase(ranks[0].group);
  for (const auto& [group, own] : devices) run.other_groups.push_back(own);
}

}  // namespace ringcast
