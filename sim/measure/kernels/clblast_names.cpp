#include "sim/measure/kernels/clblast_names.h"

#include "sim/core/text.h"

namespace ringcast {
namespace {

constexpr std::pair<int, DataType> kClblastPrecisions[] = {{16, DataType::fp16},
                                                           {32, DataType::fp32},
                                                           {64, DataType::fp64},
                                                           {3232, DataType::complex64},
                                                           {6464, DataType::complex128}};

// In the order of Clblast::Routine.
const std::vector<ClblastKernelNames>& clblast_kernels() {
  // clang-format off
  static const std::vector<ClblastKernelNames> kernels{
      {"padtranspose", {{"PADTRA_PAD", 1}, {"PADTRA_TILE", 16}, {"PADTRA_WPT", 2}}},
      {"transpose", {{"TRA_DIM", 16}, {"TRA_PAD", 1}, {"TRA_SHUFFLE", 0}, {"TRA_WPT", 2}}},
      {"pad", {{"PAD_DIMX", 32}, {"PAD_DIMY", 8}, {"PAD_WPTX", 1}, {"PAD_WPTY", 2}}},
      {"copy", {{"COPY_DIMX", 32}, {"COPY_DIMY", 8}, {"COPY_VW", 2}, {"COPY_WPT", 1}}},
      {"xaxpy", {{"VW", 2}, {"WGS", 256}, {"WPT", 1}}},
      {"xgemm", {{"GEMMK", 0}, {"KREG", 1}, {"KWG", 16}, {"KWI", 2}, {"MDIMA", 16}, {"MDIMC", 16}, {"MWG", 64},
                 {"NDIMB", 16}, {"NDIMC", 16}, {"NWG", 64}, {"SA", 1}, {"SB", 1}, {"STRM", 0}, {"STRN", 0},
                 {"VWM", 2}, {"VWN", 2}}},
      {"xgemm_direct", {{"KWID", 2}, {"MDIMAD", 16}, {"MDIMCD", 16}, {"NDIMBD", 16}, {"NDIMCD", 16}, {"PADA", 1},
                        {"PADB", 1}, {"VWMD", 2}, {"VWND", 2}, {"WGD", 32}}},
      {"gemm_routine", {{"XGEMM_MIN_INDIRECT_SIZE", 768}}}};
  // clang-format on
  return kernels;
}

std::string letters_of(std::string_view name) {
  std::string letters = lower(name);
  std::erase_if(letters, [](char c) { return c < 'a' || c > 'z'; });
  return letters;
}

}  // namespace

const ClblastKernelNames* find_clblast_kernel(std::string_view name) {
  for (const auto& names : clblast_kernels()) {
    if (letters_of(names.kernel) == letters_of(name)) return &names;
  }
  return nullptr;
}

const ClblastKernelNames& clblast_kernel_of(Clblast::Routine routine) {
  return clblast_kernels().at(static_cast<std::size_t>(routine));
}

int clblast_precision(DataType type) {
  for (const auto& [precision, known] : kClblastPrecisions) {
    if (known == type) return precision;
  }
  fail("CLBlast has no {} kernels; it has fp16, fp32, fp64, complex64 and complex128", name_of(type));
}

DataType clblast_data_type(int precision) {
  for (const auto& [known, type] : kClblastPrecisions) {
    if (known == precision) return type;
  }
  fail("{} is not one of CLBlast's precisions: 16, 32, 64, 3232 and 6464", precision);
}

}  // namespace ringcast
