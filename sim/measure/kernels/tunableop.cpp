// PyTorch TunableOp results: Validator lines, then operator, shape, solution and milliseconds. The shape is
// column-major, as in "tn_4096_72_11008_B_8_ld_...".
#include "sim/core/text.h"
#include "sim/measure/kernels/kernel_readers.h"
#include "sim/measure/torch_type.h"

namespace ringcast {
namespace {

// "GemmTunableOp_Half_TN", "ScaledGemmTunableOp_Float8_e4m3fnuz_Float8_e4m3fnuz_BFloat16_TN": the first type is A's.
std::optional<DataType> tunableop_type(const std::string& name) {
  const auto words = split(lower(name), "_");
  return words.size() > 1 ? torch_type(words[1]) : std::nullopt;
}

Gemm tunableop_shape(DataType type, const std::string& shape) {
  const auto words = split(lower(shape), "_");
  if (words.size() < 4 || words[0].size() != 2 || words[0].find_first_not_of("ntc") != std::string::npos) {
    fail("'{}' is not a shape such as tn_4096_72_11008", shape);
  }
  const auto size = [&](std::size_t word) {
    return parse_integer(words[word], "a dimension", 1, std::int64_t{1} << 40);
  };
  return from_column_major(
      {.dtype = type,
       .trans_a = words[0][0] != 'n',
       .trans_b = words[0][1] != 'n',
       .batch = words.size() > 5 && words[4] == "b" ? size(5) : 1,
       .m = size(1),
       .n = size(2),
       .k = size(3),
       .scaling = type == DataType::fp8 && contains(lower(shape), "_rw_1") ? Scaling::row : plain_scaling(type)});
}

}  // namespace

bool is_tunableop_results(const InputFile& file) {
  const std::string start = lower(opening_of(file));
  return contains(start, "tunableop_") || (contains(start, "validator") && contains(start, "pt_version"));
}

void read_tunableop_results(const InputFile& file, Measurements& into) {
  MeasuredOn gpu;
  LeftOutRows left_out;
  for (CsvRow& row : parse_csv_rows(file.text, file.name())) {
    auto& cells = row.cells;
    const Place place{file.name(), row.line};
    if (cells.size() > 2 && upper(cells[1]) == "GCN_ARCH_NAME") gpu.arch = plain_arch(cells[2]);
    if (!contains(lower(cells[0]), "tunableop_")) continue;
    const auto type = tunableop_type(cells[0]);
    cells.resize(std::max<std::size_t>(cells.size(), 4));
    std::replace(cells[3].begin(), cells[3].end(), ',', '.');  // milliseconds never have a thousands separator
    const double milliseconds = to_number(cells[3]).value_or(0);
    if (!type || milliseconds <= 0) {
      left_out.add(type ? "without a time above zero" : "of an unknown data type");
      continue;
    }
    const Gemm gemm = at_place(place, [&] { return tunableop_shape(*type, cells[1]); });
    add_timing({gemm, microseconds(milliseconds * 1e3), gpu, place}, into);
  }
  left_out.report(file.name(), into.warnings);
}

}  // namespace ringcast
