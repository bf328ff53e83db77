#include "sim/measure/validation_file.h"

#include <fmt/format.h>

#include "sim/core/files.h"
#include "sim/core/text.h"
#include "sim/measure/kernels/kernel_readers.h"

namespace ringcast {
namespace {

using PlanCells = std::map<std::string, std::string>;

constexpr const char* kPlanHeader =
    "kernel,dtype,trans_a,trans_b,batch,m,n,k,inputs,outputs,pad,tile,wpt,workgroups,cache,collective,nodes,gpus,"
    "devices,root,in_place,launch,env,bytes";
constexpr int kMostDevices = 1024;
// The time of a smaller copy is mostly its launch.
constexpr Bytes kSmallestCopyForARate = mib(16);

std::string whole_bytes(Bytes size) { return fmt::format("{:.0f}", size.value); }

PlanCells plan_cells(const Kernel& kernel) {
  const auto fields = fields_of(kernel);
  PlanCells cells(fields.begin(), fields.end());
  cells["kernel"] = family_of(kernel).name;
  cells.try_emplace("cache", "cold");
  if (const auto* tuned = std::get_if<Clblast>(&kernel)) {
    for (const auto& [name, value] : tuned->parameters) {
      if (name.starts_with("PADTRA_")) cells[lower(name.substr(name.find('_') + 1))] = std::to_string(value);
    }
  }
  return cells;
}

PlanCells plan_cells(const CallPoint& call) {
  return {{"collective", std::string(name_of(call.collective))},
          {"dtype", std::string(name_of(call.dtype))},
          {"nodes", std::to_string(call.nodes)},
          {"gpus", std::to_string(call.gpus)},
          {"devices", fmt::format("{}", fmt::join(call.devices, " "))},
          {"root", std::to_string(call.root)},
          {"in_place", call.in_place ? "1" : "0"},
          {"launch", std::string(name_of(call.launch))},
          {"env", join(call.env, " ")},
          {"bytes", whole_bytes(call.size)}};
}

// The devices of a copy with host memory are its GPU and the NUMA domain.
PlanCells plan_cells(const CopyPoint& copy) {
  const auto& [from, to, numa] = copy.ends;
  return {{"kernel", !to     ? "to_host"
                     : !from ? "from_host"
                             : "p2p"},
          {"devices", fmt::format("{} {}", from ? *from : *to, numa ? *numa : *to)},
          {"bytes", whole_bytes(copy.size)}};
}

PlanCells plan_cells(const OverlapPoint& overlap) {
  PlanCells cells = plan_cells(Kernel(overlap.gemm));
  cells["kernel"] = "overlap";
  cells["workgroups"] = std::to_string(overlap.workgroups);
  return cells;
}

PlanCells cells_of_point(const ValidationPoint& point) {
  return std::visit([](const auto& kind) { return plan_cells(kind); }, point);
}

std::string point_text(const Kernel& kernel) {
  if (family_of(kernel).name != "padtranspose") return to_string(kernel);
  PlanCells cells = plan_cells(kernel);
  return fmt::format("padtranspose {} m={} n={} pad={} tile={} wpt={} {}", cells["dtype"], cells["m"], cells["n"],
                     cells["pad"], cells["tile"], cells["wpt"], cells["cache"]);
}

std::string point_text(const CallPoint& call) {
  std::string text = fmt::format("{} {} {} on ", name_of(call.collective), name_of(call.dtype), to_string(call.size));
  if (call.nodes > 1) text += fmt::format("{} nodes x ", call.nodes);
  text += call.devices.empty() ? counted(call.gpus, "GPU") : fmt::format("GPUs {}", fmt::join(call.devices, ","));
  if (call.root != 0) text += fmt::format(" root={}", call.root);
  if (call.in_place) text += " in place";
  if (call.launch != Launch::process_per_gpu) text += fmt::format(" {}", name_of(call.launch));
  for (const auto& setting : call.env) text += " " + setting;
  return text;
}

std::string point_text(const CopyPoint& copy) {
  const auto end = [&](std::optional<int> gpu) {
    return gpu ? fmt::format("gpu{}", *gpu) : fmt::format("cpu{}", *copy.ends.numa);
  };
  return fmt::format("{} {} {}->{}", plan_cells(copy)["kernel"], to_string(copy.size), end(copy.ends.from),
                     end(copy.ends.to));
}

std::string point_text(const OverlapPoint& overlap) {
  return fmt::format("{} beside {}", to_string(Kernel(overlap.gemm)),
                     counted(overlap.workgroups, "copying work-group"));
}

class PointReader {
 public:
  PointReader(const CsvTable& table, const CsvRow& row) : table_(table), row_(row) {}

  ValidationPoint point() const {
    const std::string kernel = lower(text("kernel"));
    if (kernel.empty()) return collective();
    if (kernel == "overlap") {
      const Gemm gemm = std::get<Gemm>(kernel_in_row(table_, row_, find_kernel_family("gemm")));
      return OverlapPoint{gemm, static_cast<int>(whole("workgroups", 1, kMostDevices))};
    }
    if (names_a_copy(kernel)) return copy(kernel);
    return kernel_in_row(table_, row_, *here([&] { return &find_kernel_family(kernel); }));
  }

 private:
  template <class Parse>
  std::invoke_result_t<Parse> here(const Parse& parse) const {
    return at_place(table_.place(row_), parse);
  }

  std::string text(std::string_view column, std::string_view usual = "") const {
    return std::string(table_.text(row_, column).empty() ? usual : table_.text(row_, column));
  }

  std::int64_t whole(std::string_view column, std::int64_t least, std::int64_t most) const {
    if (text(column).empty() && (least == 0 || column == "nodes")) return least;
    const std::string value = std::to_string(table_.integer(row_, column));
    return here([&] { return parse_integer(value, column, least, most); });
  }

  Bytes size() const { return bytes(whole("bytes", 0, static_cast<std::int64_t>(kLargestSize.value))); }

  std::vector<int> devices() const {
    std::vector<int> list;
    for (const auto& word : split(text("devices"), " ")) {
      list.push_back(static_cast<int>(here([&] { return parse_integer(word, "a device", 0, kMostDevices); })));
    }
    return list;
  }

  CopyPoint copy(const std::string& kernel) const {
    const std::vector<int> ends = devices();
    if (ends.size() != 2) {
      fail_at(table_.place(row_), "devices must be {}, such as '0 1'",
              kernel == "p2p" ? "a source and a destination" : "a GPU and a NUMA domain");
    }
    if (kernel == "p2p") return {{ends[0], ends[1]}, size()};
    return {kernel == "to_host" ? CopyEnds{ends[0], {}, ends[1]} : CopyEnds{{}, ends[0], ends[1]}, size()};
  }

  CallPoint collective() const {
    if (text("collective").empty()) fail_at(table_.place(row_), "a row must name a kernel or a collective");
    return {.collective = here([&] { return parse_collective(text("collective")); }),
            .dtype = here([&] { return parse_data_type(text("dtype", "fp32")); }),
            .nodes = static_cast<int>(whole("nodes", 1, kMostRanks)),
            .gpus = static_cast<int>(whole("gpus", 1, kMostDevices)),
            .devices = devices(),
            .root = static_cast<int>(whole("root", 0, kMostRanks)),
            .in_place = whole("in_place", 0, 1) == 1,
            .launch = here([&] { return parse_launch(text("launch", "process-per-gpu")); }),
            .env = split(text("env"), " "),
            .size = size()};
  }

  const CsvTable& table_;
  const CsvRow& row_;
};

MeasuredPoint measured_point(const CsvTable& table, const CsvRow& row) {
  const std::string_view status = table.text(row, "status");
  if (status.empty()) fail_at(table.place(row), "has no status; if the run was cut short, run it again to resume");
  const auto colon = std::min(status.find(':'), status.size());
  constexpr std::array<std::string_view, 6> words{"ok", "skipped", "untimed", "wrong", "failed", "timeout"};
  const std::size_t word = at_place(table.place(row), [&] { return choose(status.substr(0, colon), "status", words); });
  MeasuredPoint measured{PointReader(table, row).point(), fmt::format("{}{}", words.at(word), status.substr(colon))};
  if (measured.status != "ok") return measured;
  measured.time = time_in_cell(table, row, "time_us", microseconds(1));
  if (!measured.time) fail_at(table.place(row), "is ok, yet has no time_us above zero");
  if (!table.text(row, "spread_percent").empty()) measured.spread = table.number(row, "spread_percent") / 100;
  return measured;
}

}  // namespace

std::string plan_row(const ValidationPoint& point) {
  static const std::vector<std::string> columns = split(kPlanHeader, ",");
  PlanCells cells = cells_of_point(point);
  std::vector<std::string> row(columns.size());
  std::transform(columns.begin(), columns.end(), row.begin(), [&](const auto& name) { return csv_cell(cells[name]); });
  return join(row, ",");
}

std::string plan_text(const std::vector<ValidationPoint>& points) {
  std::string text = fmt::format("# version: {}\n{}\n", kMeasurementVersion, kPlanHeader);
  for (const auto& point : points) text += plan_row(point) + "\n";
  return text;
}

std::string kind_of(const ValidationPoint& point) {
  PlanCells cells = cells_of_point(point);
  return cells["kernel"] + cells["collective"];
}

std::string to_string(const ValidationPoint& point) {
  return std::visit([](const auto& kind) { return point_text(kind); }, point);
}

MachineNotes parse_machine_notes(std::string_view text, const std::string& file) {
  MachineNotes notes = notes_in_comments(text, file);
  if (notes["version"].empty()) fail_at({file}, "has no '# version: 1' line, so it is not from ringcast-measure");

  if (notes["arch"].empty())
    fail_at({file}, "has no '# arch:' line; if it is a plan, run ringcast-measure on it first");
  std::erase_if(notes.entries, [](const auto& entry) { return entry.first == "version"; });
  return notes;
}

ValidationFile read_validation_file(const std::string& path) {
  const std::string text = read_text(path);
  ValidationFile file{path, parse_machine_notes(text, path)};
  const CsvTable table(text, path, {"time_us", "status"});
  for (const auto& row : table.rows()) {
    if (!row.is_comment()) file.rows.push_back(measured_point(table, row));
  }
  return file;
}

Kernel as_validated(Kernel kernel) {
  if (auto* gemm = std::get_if<Gemm>(&kernel)) {
    gemm->clock = gemm->clock.value_or(ClockState::sustained);
    if (gemm->dtype == DataType::fp8) gemm->scaling = Scaling::tensor;
  }
  return kernel;
}

bool names_a_copy(std::string_view kernel) { return kernel == "p2p" || kernel == "to_host" || kernel == "from_host"; }

bool has_copy_rows(const InputFile& file) {
  return has_csv_header(file.text, {"kernel", "devices", "bytes", "time_us", "status"});
}

void read_copy_rows(const InputFile& file, Measurements& into) {
  const CsvTable table(file.text, file.name(), {"kernel", "devices", "bytes", "time_us", "status"});
  for (const auto& row : table.rows()) {
    if (!names_a_copy(lower(table.text(row, "kernel")))) continue;
    const MeasuredPoint measured = measured_point(table, row);
    const auto& [ends, size] = std::get<CopyPoint>(measured.point);
    if (!measured.time || size < kSmallestCopyForARate || ends.from == ends.to) continue;
    into.link_rates.push_back(
        {table.place(row), ends.from, ends.to, LinkRate::Traffic::one_way, size / *measured.time, ends.numa});
  }
}

}  // namespace ringcast
