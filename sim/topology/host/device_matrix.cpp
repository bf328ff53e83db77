#include "sim/topology/host/device_matrix.h"

#include "sim/core/log_lines.h"
#include "sim/core/text.h"

namespace ringcast {
namespace {

constexpr std::size_t kMostMatrixDevices = 256;

bool is_matrix_gpu(const std::string& word) {
  const bool is_bus_id = word.size() == 12 && word[4] == ':' && word[7] == ':' && word[10] == '.';
  return is_bus_id || (word.starts_with("gpu") && to_integer(word.substr(3)));
}

void require_whole(const DeviceMatrix& matrix) {
  if (matrix.cells.size() < matrix.devices.size())
    fail_at(matrix.place, "this table has no row for {}; it seems cut short", matrix.devices[matrix.cells.size()]);
}

}  // namespace

std::vector<DeviceMatrix> read_device_matrices(std::string_view text, const std::string& file) {
  std::vector<DeviceMatrix> matrices;
  std::string title;
  for_each_log_line(text, [&](const LogLine& line) {
    std::string lowered = lower(line.text);
    // A copy of nvidia-smi's underlined header may lose the escape bytes of its colour codes.
    for (const std::string_view code : {"[4m", "[0m"}) {
      if (const std::size_t at = lowered.find(code); at != std::string::npos) lowered.erase(at, code.size());
    }
    const std::vector<std::string> words = split(lowered, " \t;");
    if (!matrices.empty() && matrices.back().cells.size() < matrices.back().devices.size()) {
      DeviceMatrix& matrix = matrices.back();
      const auto name = std::ranges::find(words, matrix.devices[matrix.cells.size()]);
      if (name == words.end()) return;
      if (words.end() - name <= std::ssize(matrix.devices))
        fail_at({file, line.number}, "this row has fewer cells than the {} devices above it", matrix.devices.size());
      std::transform(name + 1, words.end(), std::back_inserter(matrix.cells.emplace_back()), upper);
      return;
    }
    const auto first = std::ranges::find_if(words, is_matrix_gpu), end = std::find(first, words.end(), "cpu");
    const bool is_header = first != words.end() && (first + 1 == end || is_matrix_gpu(first[1]) || end != words.end());
    if (end - first > static_cast<std::ptrdiff_t>(kMostMatrixDevices))
      fail_at({file, line.number}, "more than the limit of {} devices", kMostMatrixDevices);
    if (is_header && !contains(lowered, "topo")) matrices.push_back({{file, line.number}, title, {first, end}});
    if (!words.empty()) title = lowered;
  });
  std::ranges::for_each(matrices, require_whole);
  return matrices;
}

}  // namespace ringcast
