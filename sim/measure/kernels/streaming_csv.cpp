// Streaming times by size: kernel, bytes (of each array) and time_us, with the GPU's name in an optional gpu column.
// The data is cold unless a cache column says otherwise.
#include <array>

#include "sim/core/text.h"
#include "sim/measure/kernels/kernel_readers.h"

namespace ringcast {

bool is_streaming_csv(const InputFile& file) {
  return has_csv_header(file.text, {"kernel", "bytes", "time_us"}) && !has_csv_header(file.text, {"kernel", "m"}) &&
         !has_csv_header(file.text, {"kernel", "devices"});
}

void read_streaming_csv(const InputFile& file, Measurements& into) {
  constexpr std::array<std::string_view, 6> names{"copy", "scale", "add", "triad", "read", "fill"};
  constexpr std::array<std::pair<int, int>, 6> arrays{{{1, 1}, {1, 1}, {2, 1}, {2, 1}, {1, 0}, {0, 1}}};
  const CsvTable table(file.text, file.name(), {"kernel", "bytes", "time_us"});
  LeftOutRows left_out;
  for (const auto& row : table.rows()) {
    const auto time = time_in_cell(table, row, "time_us", microseconds(1));
    if (!time) {
      left_out.add("without a time above zero");
      continue;
    }
    const std::size_t kind =
        at_place(table.place(row), [&] { return choose(table.text(row, "kernel"), "kernel", names); });
    const std::string_view cache = table.text(row, "cache");
    const std::size_t state =
        cache.empty() ? 0 : at_place(table.place(row), [&] { return choose(cache, "cache state", kCacheNames); });
    const Streaming stream{.op = kind == 0 ? Streaming::Op::copy : Streaming::Op::elementwise,
                           .dtype = DataType::fp32,
                           .m = (table.integer(row, "bytes") + 3) / 4,
                           .inputs = arrays.at(kind).first,
                           .outputs = arrays.at(kind).second,
                           .cache = static_cast<CacheState>(state)};
    const std::string gpu = lower(table.text(row, "gpu"));
    const MeasuredOn on = names_an_arch(gpu) ? MeasuredOn{plain_arch(gpu)} : MeasuredOn{.product = gpu};
    add_timing({stream, *time, on, table.place(row)}, into);
  }
  left_out.report(file.name(), into.warnings);
}

}  // namespace ringcast
