// The one table of input formats. Every format that recognises a file reads it, since one CSV may mix kinds of rows.
#include "sim/core/files.h"
#include "sim/core/text.h"
#include "sim/measure/collective_readers.h"
#include "sim/measure/kernel_readers.h"
#include "sim/measure/measurements.h"

namespace ringcast {
namespace {

struct InputFormat {
  const char* name;
  const char* section;
  bool (*recognise)(const InputFile&);
  void (*read)(const InputFile&, Measurements&);
};

constexpr InputFormat kInputFormats[] = {
    {"rccl-tests or nccl-tests log", "collectives", is_tests_log, read_tests_log},
    {"rccl-tests JSON or CSV", "collectives", is_tests_records, read_tests_records},
    {"nccl-tests JSON", "collectives", is_nccl_tests_json, read_nccl_tests_json},
    {"TransferBench output", "collectives", is_transferbench, read_transferbench},
    {"collective measurement CSV", "collectives", is_collective_csv, read_collective_csv},
    {"kernel measurement CSV", "kernels", is_kernel_csv, read_kernel_csv},
};

void read_any_format(const InputFile& file, Measurements& into) {
  const std::size_t rows_at_start = into.rows();
  const std::size_t warnings_at_start = into.warnings.size();
  std::vector<std::string> known;
  bool recognised = false;
  for (const auto& format : kInputFormats) {
    known.emplace_back(format.name);
    if (!format.recognise(file)) continue;
    recognised = true;
    const std::size_t before = into.rows();
    format.read(file, into);
    if (into.rows() > before) into.sources.push_back({file.name(), format.name, format.section, into.rows() - before});
  }
  if (!recognised) fail_at({file.name()}, "unknown format; the known ones are {}", join(known, ", "));
  if (into.rows() > rows_at_start) return;
  std::string causes;
  for (std::size_t i = warnings_at_start; i < into.warnings.size(); ++i) {
    const std::string& warning = into.warnings[i];
    causes += "; " + (warning.starts_with(file.name() + ": ") ? warning.substr(file.name().size() + 2) : warning);
  }
  fail_at({file.name()}, "has no usable row{}", causes);
}

}  // namespace

Measurements read_measurements(const std::vector<std::string>& paths) {
  Measurements measurements;
  for (const auto& path : paths) {
    read_any_format({path, read_text(path)}, measurements);
  }
  return measurements;
}

}  // namespace ringcast
