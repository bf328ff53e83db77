// The scale kernel of RRZE-HPC's gpu-benches, on warm data. l2-stream gives its steady rate against its footprint, and
// small-kernels its rate with the launch included. Neither file names the GPU.
#include "sim/core/text.h"
#include "sim/measure/kernels/kernel_readers.h"

namespace ringcast {
namespace {

// "1024 2 622592 383 100.0% | GB/s:", then best, median and worst for read, scale, triad and a fourth kernel.
constexpr std::size_t kL2StreamWords = 19, kL2StreamFootprint = 3, kL2StreamOccupancy = 4, kL2StreamScale = 11;
// "4096 64kB", then a rate for each block size from 32 to 1024.
constexpr std::size_t kSmallKernelsWords = 8, kSmallKernelsBlock256 = 5;

bool is_l2_stream_line(const std::vector<std::string>& words) {
  return words.size() == kL2StreamWords && words[6] == "GB/s:" && words[kL2StreamOccupancy].ends_with('%');
}

bool is_small_kernels_line(const std::vector<std::string>& words) {
  return words.size() == kSmallKernelsWords && to_integer(words[0]) && words[1].ends_with("kB") && to_number(words[2]);
}

double positive_word(const std::string& word, const Place& place) {
  const double value = to_number(word).value_or(0);
  if (value <= 0 || value > 1e12) fail_at(place, "'{}' must be a number above zero", word);
  return value;
}

KernelTiming scale_timing(Bytes footprint, const std::string& rate, const Place& place, bool includes_launch) {
  const Streaming scale{
      .dtype = DataType::fp64, .m = static_cast<std::int64_t>(footprint / bytes(16)), .cache = CacheState::warm};
  return {scale, footprint / gb_per_s(positive_word(rate, place)), {}, place, includes_launch};
}

}  // namespace

bool is_gpu_benches_output(const InputFile& file) {
  const auto lines = split_lines(opening_of(file));
  return std::any_of(lines.begin(), lines.end(), [](std::string_view line) {
    const auto words = split(line, " \t");
    return is_l2_stream_line(words) || is_small_kernels_line(words);
  });
}

void read_gpu_benches_output(const InputFile& file, Measurements& into) {
  Place place{file.name()};
  for (const auto line : split_lines(file.text)) {
    ++place.line;
    const auto words = split(line, " \t");
    if (is_l2_stream_line(words) && words[kL2StreamOccupancy].starts_with("100")) {
      add_timing(
          scale_timing(kib(positive_word(words[kL2StreamFootprint], place)), words[kL2StreamScale], place, false),
          into);
    } else if (is_small_kernels_line(words)) {
      add_timing(scale_timing(bytes(16 * positive_word(words[0], place)), words[kSmallKernelsBlock256], place, true),
                 into);
    }
  }
}

}  // namespace ringcast
