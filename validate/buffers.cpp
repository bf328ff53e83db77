#include "buffers.h"

#include <algorithm>
#include <cmath>

#include "reference.h"

namespace ringcast::measure {
namespace {

constexpr double kColdSpan = 1 << 30;
constexpr double kOperandAlignment = 1024;
constexpr double kBeyondAnyGpu = 1e14;

}  // namespace

Buffer::Buffer(std::int64_t bytes) : bytes_(bytes) {
  void* data = nullptr;
  CHECKED(hipMalloc(&data, std::max<std::int64_t>(bytes, 1)));
  data_.reset(data, [](void* memory) { static_cast<void>(hipFree(memory)); });
}

void Buffer::set_bytes(int value, hipStream_t stream) const { CHECKED(hipMemsetAsync(as(), value, bytes_, stream)); }

OperandSets::OperandSets(Type type, const std::vector<double>& input_bytes, const std::vector<double>& output_bytes,
                         bool cold, hipStream_t stream)
    : inputs_(static_cast<int>(input_bytes.size())) {
  std::vector<double> strides = input_bytes;
  strides.insert(strides.end(), output_bytes.begin(), output_bytes.end());
  double footprint = 0;
  for (double& stride : strides) {
    stride = std::max(std::ceil(stride / kOperandAlignment), 1.0) * kOperandAlignment;
    footprint += stride;
  }
  if (footprint > kBeyondAnyGpu) skip("not enough GPU memory");
  if (cold) sets_ = static_cast<std::int64_t>(std::ceil(kColdSpan / footprint));
  for (const double stride : strides) {
    const Buffer& buffer = buffers_.emplace_back(static_cast<std::int64_t>(stride) * sets_);
    if (buffers_.size() <= input_bytes.size()) {
      fill_random(type, buffer.as(), buffer.bytes(), stream);
    } else {
      buffer.poison(stream);
    }
  }
}

}  // namespace ringcast::measure
