// What rccl-tests writes with -Z json or -Z csv: one record for each size and placement.
#include <map>
#include <nlohmann/json.hpp>

#include "sim/core/csv.h"
#include "sim/core/json.h"
#include "sim/core/text.h"
#include "sim/measure/collectives/collective_readers.h"

namespace ringcast {
namespace {

struct TestsRecord {
  Place place;
  std::map<std::string, std::string> fields;  // by lower-case name

  std::string text(const std::string& name, const std::string& other = "") const {
    const auto found = fields.find(name);
    return found != fields.end() ? found->second : other.empty() ? "" : text(other);
  }
  double number(const std::string& name) const {
    const auto value = to_number(text(name));
    if (!value) fail_at(place, "{} must be a plain number, not '{}'", name, text(name));
    return *value;
  }
};

bool is_json_records(const InputFile& file) {
  const std::string_view start = trim(file.text).substr(0, 4096);
  return (start.starts_with('{') || start.starts_with('[')) && contains(start, "\"inPlace\"") &&
         contains(start, "\"busBw\"");
}

std::vector<TestsRecord> json_records(const InputFile& file) {
  std::vector<TestsRecord> records;
  const auto add = [&](const JsonView& object, const Place& place) {
    TestsRecord& record = records.emplace_back(TestsRecord{place});
    for (const auto& [name, value] : object.members())
      record.fields[lower(name)] = value.json().is_string() ? value.text() : value.json().dump();
  };
  if (Json::accept(file.text)) {
    const Json whole = parse_json(file.text, file.name());
    const JsonView view(whole, file.name());
    for (const JsonView& object : view.one_or_more()) add(object, object.place());
    return records;
  }
  Place place{file.name()};
  for (const auto line : split_lines(file.text)) {
    ++place.line;
    if (!trim(line).empty()) add(JsonView(parse_json(line, place.text()), place.text()), place);
  }
  return records;
}

std::vector<TestsRecord> csv_records(const InputFile& file) {
  std::vector<TestsRecord> records;
  std::vector<std::string> header;
  for (const CsvRow& row : parse_csv_rows(file.text, file.name())) {
    if (std::any_of(row.cells.begin(), row.cells.end(), [](const auto& cell) { return lower(cell) == "busbw"; })) {
      header = row.cells;
    } else if (!header.empty()) {
      // Some versions write the node count before the ranks without naming it in the header.
      std::vector<std::string> names = header;
      const auto ranks =
          std::find_if(names.begin(), names.end(), [](const auto& name) { return lower(name) == "ranks"; });
      if (row.cells.size() == names.size() + 1 && ranks != names.end()) names.insert(ranks, "nodes");
      TestsRecord& record = records.emplace_back(TestsRecord{{file.name(), row.line}});
      if (row.cells.size() != names.size())
        fail_at(record.place, "{} cells under a header of {}", row.cells.size(), header.size());
      for (std::size_t i = 0; i < names.size(); ++i) record.fields[lower(names[i])] = row.cells[i];
    }
  }
  return records;
}

CollectiveRun record_settings(const TestsRecord& record) {
  CollectiveRun run{record.place};
  const auto count = [&](const std::string& name) {
    return record.text(name).empty() ? 1 : static_cast<int>(parse_integer(record.text(name), name, 1, kMostRanks));
  };
  at_place(record.place, [&] {
    run.collective = parse_collective(record.text("name", "collective"));
    run.type = parse_data_type(record.text("type"));
    // "ranks" counts processes.
    const int gpus_per_process = record.text("gpus").empty() ? count("gpusperrank") : count("gpus");
    if (count("ranks") > kMostRanks / gpus_per_process) fail("more than the limit of {} ranks", kMostRanks);
    run.ranks = count("ranks") * gpus_per_process;
    run.nodes =
        record.text("rankspernode").empty() ? count("nodes") : std::max(1, count("ranks") / count("rankspernode"));
    run.launch = gpus_per_process > 1 ? Launch::single_process : Launch::process_per_gpu;
  });
  run.in_place = record.text("inplace") == "1" || lower(record.text("inplace")) == "true";
  return run;
}

}  // namespace

bool is_tests_records(const InputFile& file) {
  return is_json_records(file) || has_csv_header(file.text, {"size", "inplace", "time", "busbw"});
}

void read_tests_records(const InputFile& file, Measurements& into) {
  const std::size_t first = into.collectives.size();
  for (const TestsRecord& record : is_json_records(file) ? json_records(file) : csv_records(file)) {
    const std::string wrong = record.text("wrong", "#wrong");
    if (to_number(wrong) > 0)
      return fail_for_wrong_results(record_settings(record), record.place, wrong + " values are wrong", first, into);
    add_point(record_settings(record),
              {bytes(record.number("size")), microseconds(record.number("time")), record.place.line}, first, into);
  }
  // As with a text log, the out-of-place times stand for a run that has both.
  const auto runs = into.collectives.begin() + first;
  if (std::any_of(runs, into.collectives.end(), [](const CollectiveRun& run) { return !run.in_place; })) {
    into.collectives.erase(std::remove_if(runs, into.collectives.end(), [](const auto& run) { return run.in_place; }),
                           into.collectives.end());
  }
}

}  // namespace ringcast
