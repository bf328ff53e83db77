#include "sim/scenario/parts.h"

#include <unistd.h>

#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "sim/core/data_folder.h"
#include "sim/core/text.h"
#include "sim/scenario/stored_outcome.h"

namespace ringcast {
namespace {

std::string part_header(const std::string& fingerprint) {
  return Json{{"format", "ringcast part"}, {"version", 1}, {"fingerprint", fingerprint}}.dump();
}

// A file that cannot be read counts as empty: the points that name it report that.
std::size_t content_hash(const std::filesystem::path& path) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  std::ostringstream content;
  if (fs::is_directory(path, ignored)) {
    for (const fs::path& entry : std::set<fs::path>(fs::directory_iterator(path, ignored), {})) {
      if (fs::is_regular_file(entry, ignored)) content << entry.filename() << content_hash(entry);
    }
  } else if (fs::is_regular_file(path, ignored)) {
    std::ifstream file(path, std::ios::binary);
    for (std::string block(1 << 16, '\0'); file.read(block.data(), block.size()).gcount() > 0;) {
      content << std::hash<std::string_view>{}({block.data(), static_cast<std::size_t>(file.gcount())}) << ' ';
    }
  }
  return std::hash<std::string>{}(content.str());
}

}  // namespace

Shard parse_shard(const std::string& text) {
  const auto parts = split(text, "/");
  if (parts.size() != 2) fail("a shard is i/n, such as 0/4, not '{}'", text);
  const auto count = parse_integer(parts[1], "the number of shards", 1, kMostPoints);
  const auto index = parse_integer(parts[0], "shards count from 0, so the shard", 0, count - 1);
  return {static_cast<std::size_t>(index), static_cast<std::size_t>(count)};
}

Shard launcher_shard() {
  // A Slurm batch script sees rank 0 of all the job's tasks, yet runs only once: it is in no step.
  const bool in_batch_script = std::getenv("SLURM_JOB_ID") != nullptr && std::getenv("SLURM_STEP_ID") == nullptr;
  for (const auto& [rank, size] : {std::pair{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                   {"PMI_RANK", "PMI_SIZE"},
                                   {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
                                   {"SLURM_PROCID", "SLURM_NTASKS"}}) {
    if (std::getenv(rank) == nullptr || std::getenv(size) == nullptr) continue;
    if (in_batch_script && contains(rank, "SLURM")) continue;
    const std::string text = fmt::format("{}/{}", std::getenv(rank), std::getenv(size));
    return at_place({rank}, [&] { return parse_shard(text); });
  }
  return {};
}

std::string fingerprint_of(const Scenario& scenario) {
  std::string all;
  for (const char* key : {"system", "workload", "variants", "sweep"})
    all += scenario.document->value(key, Json()).dump();
  std::vector<std::filesystem::path> paths{program_path(), data_path("topologies")};
  for (const char* shipped : {"facts", "models"}) {
    const std::filesystem::recursive_directory_iterator below(data_path(shipped));
    for (const auto& path : std::set<std::filesystem::path>(begin(below), end(below))) {
      if (path.extension() == ".json") paths.push_back(path);
    }
  }
  paths.insert(paths.end(), scenario.inputs.begin(), scenario.inputs.end());
  for (const auto& path : paths) all += fmt::format(" {}", content_hash(path));
  return fmt::format("{:016x}", std::hash<std::string>{}(all));
}

StoredPoints read_parts(const std::filesystem::path& folder, const std::string& fingerprint, std::size_t point_count) {
  StoredPoints stored;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    if (entry.path().extension() != ".jsonl" || !entry.is_regular_file(ignored)) continue;
    std::ifstream file(entry.path());
    std::string line;
    if (!std::getline(file, line) || line != part_header(fingerprint)) {
      stored.stale_files += contains(line, "ringcast part") ? 1 : 0;
      continue;
    }
    while (std::getline(file, line)) {
      auto parsed = parse_outcome_line(line);
      if (!parsed || parsed->first >= point_count) continue;
      const auto known = stored.outcomes.find(parsed->first);
      if (known == stored.outcomes.end() || known->second.crashed)
        stored.outcomes[parsed->first] = std::move(parsed->second);
    }
  }
  return stored;
}

PartWriter::PartWriter(const std::filesystem::path& folder, const std::string& fingerprint, Shard shard)
    : path_(folder / fmt::format("{}-{}-of-{}.jsonl", fingerprint, shard.index, shard.count)) {
  std::error_code ignored;
  std::filesystem::create_directories(folder, ignored);
  std::string first_line;
  std::getline(std::ifstream(path_), first_line);
  file_.reset(std::fopen(path_.c_str(), "ae"));
  if (!file_) fail_at({path_.string()}, "cannot write: {}", std::strerror(errno));
  // The lock ends with this process. Some file systems have no locks.
  const int descriptor = fileno(file_.get());
  if (lockf(descriptor, F_TLOCK, 0) != 0 && (errno == EAGAIN || errno == EACCES)) {
    fail_at({path_.string()}, "another ringcast is running this shard");
  }
  if (first_line == part_header(fingerprint)) {
    append("\n");  // ends a line that a kill cut short
  } else {
    std::filesystem::resize_file(path_, 0);
    append(part_header(fingerprint) + "\n");
  }
}

void PartWriter::append(const std::string& line) {
  if (std::fwrite(line.data(), 1, line.size(), file_.get()) != line.size() || std::fflush(file_.get()) != 0) {
    fail_at({path_.string()}, "cannot write: {}", std::strerror(errno));
  }
}

}  // namespace ringcast
