#include <glob.h>

#include <nlohmann/json.hpp>

#include "sim/core/files.h"
#include "sim/core/rank_list.h"
#include "sim/core/text.h"
#include "sim/workload/trace_formats.h"

namespace ringcast {
namespace {

bool has_ending(const std::string& file, const std::string& ending) {
  return lower(file).ends_with(ending) || lower(file).ends_with(ending + ".gz");
}

bool is_chakra(const std::string& file) { return has_ending(file, ".et"); }

// Shorter names come first, so that rank 10 follows rank 9.
std::vector<std::string> traces_at(const std::filesystem::path& path) {
  std::vector<std::string> files;
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) {
    for (const auto& entry : std::filesystem::directory_iterator(path, ignored)) {
      if (is_chakra(entry.path()) || has_ending(entry.path(), ".json")) files.push_back(entry.path());
    }
  } else if (!std::filesystem::exists(path, ignored) && contains(path.string(), "*")) {
    glob_t found{};
    if (glob(path.c_str(), 0, nullptr, &found) == 0) files.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
    globfree(&found);
  } else {
    return {path};
  }
  if (files.empty()) fail_at({path}, "no trace (.json, .json.gz or .et) is there");
  std::sort(files.begin(), files.end(), [](const std::string& a, const std::string& b) {
    return a.size() != b.size() ? a.size() < b.size() : a < b;
  });
  return files;
}

void read_named_groups(const JsonView& groups, TraceRequest& request) {
  for (const auto& [name, ranks] : groups.members()) {
    for (const JsonView& rank : ranks.items()) request.groups[name].push_back(rank.integer(0, kMostRanks - 1));
  }
}

// What several files say in the same words, whatever their figures and plurals, is said of the first.
void add_each_once(const Warnings& all, const std::vector<std::string>& files, Warnings& warnings) {
  std::map<std::string, std::pair<std::size_t, int>> known;  // its place, and how many more files have it
  for (const std::string& warning : all) {
    const auto file = std::ranges::find_if(files, [&](const auto& name) { return warning.starts_with(name + ": "); });
    std::string words = file == files.end() ? warning : warning.substr(file->size());
    if (file != files.end())
      std::erase_if(words, [](unsigned char letter) { return std::isalpha(letter) == 0 || letter == 's'; });
    const auto [entry, is_new] = known.try_emplace(words, warnings.size(), 0);
    entry->second.second += is_new ? 0 : 1;
    if (is_new) warnings.push_back(warning);
  }
  for (const auto& [words, given] : known) {
    if (given.second > 0) warnings[given.first] += fmt::format("; likewise in {}", counted(given.second, "more file"));
  }
}

}  // namespace

TraceRequest read_trace_request(const JsonView& workload, const std::filesystem::path& folder) {
  workload.allow_only({"files", "collectives", "recorded_on", "groups"});
  TraceRequest request;
  const JsonView files = workload["files"];
  for (const JsonView& file : files.one_or_more()) {
    for (std::string& found : traces_at(folder / file.text())) request.files.push_back(std::move(found));
  }
  if (request.files.empty()) fail_at(files.place(), "lists no file");
  for (const std::string& file : request.files) {
    if (is_chakra(file) != is_chakra(request.files[0]))
      fail_at(files.place(), "mixes Chakra traces (.et) with other files");
  }
  if (const auto mode = workload.find("collectives")) {
    constexpr std::array<std::string_view, 2> modes{"simulated", "recorded"};
    request.recorded_collectives = word_among(*mode, "mode", modes) == 1;
  }
  if (const auto model = workload.find("recorded_on")) {
    std::error_code ignored;
    const auto path = folder / model->text();
    request.recorded_on = std::filesystem::exists(path, ignored) ? path.string() : model->text();
  }
  if (const auto groups = workload.find("groups"); groups && groups->is_object()) {
    read_named_groups(*groups, request);
  } else if (groups) {
    const std::string file = folder / groups->text();
    const Json document = parse_json(read_text(file, mib(16)), file);
    read_named_groups({document, file}, request);
  }
  return request;
}

TracedStep lower_trace(const TraceRequest& request, int ranks, Warnings& warnings) {
  Warnings of_all_files;
  TracedStep traced =
      (is_chakra(request.files[0]) ? lower_chakra_traces : lower_pytorch_traces)(request, ranks, of_all_files);
  add_each_once(of_all_files, request.files, warnings);
  return traced;
}

Grouping trace_rank_groups(std::size_t files, int ranks) {
  if (files > 1 && files != static_cast<std::size_t>(ranks)) {
    fail("{} trace files do not match the system's {}; give one file for each rank, or one that stands for all", files,
         counted(ranks, "rank"));
  }
  return strided_groups(0, ranks, files == 1 ? ranks : 1, 1);
}

Grouping traced_groups(const Step& step, int rank_group, const std::vector<int>& members, int world,
                       const Place& place) {
  const int ranks = step.rank_groups.back().back() + 1;
  const int size = members.size();
  if (size == 0 || size == world) return strided_groups(0, ranks, ranks, 1);
  std::vector<int> sorted = members;
  std::sort(sorted.begin(), sorted.end());
  const bool distinct = std::adjacent_find(sorted.begin(), sorted.end()) == sorted.end();
  if (step.rank_groups.size() > 1) {
    if (distinct && sorted.back() < ranks && std::count(sorted.begin(), sorted.end(), rank_group) == 1)
      return {members};
    fail_at(place, "the group {} is not one of rank {} among {}", rank_list_text(members), rank_group,
            counted(ranks, "rank"));
  }
  const std::int64_t stride = size == 1 ? 1 : sorted[1] - sorted[0];
  if (!distinct || sorted.back() != sorted[0] + stride * (size - 1) || ranks % (size * stride) != 0) {
    fail_at(place, "groups like {} do not tile the system's {}; give a trace of every rank", rank_list_text(members),
            counted(ranks, "rank"));
  }
  return strided_groups(0, ranks, size, stride);
}

Kernel kernel_like(std::string_view name) {
  const std::string text = lower(name);
  for (const char* mark : {"gemm", "cijk_", "nvjet", "cutlass", "xmma", "conv_", "conv2d", "convol", "scudnn",
                           "winograd", "flash", "fmha", "attn", "sdpa", "matmul"}) {
    if (contains(text, mark)) return Gemm{.dtype = DataType::fp16, .m = 8192, .n = 8192, .k = 8192};
  }
  return Streaming{.dtype = DataType::fp32, .m = 16384, .n = 4096, .cache = CacheState::cold};
}

// A trace gives a rank's input, and rccl-tests counts the whole of what is gathered.
Communication traced_call(Collective collective, Bytes input, DataType type, int members) {
  const bool gathers = collective == Collective::all_gather || collective == Collective::gather;
  return {collective, input * (gathers ? members : 1), type};
}

}  // namespace ringcast
