// GPU memory, and the cache condition. A kernel is cold when each launch takes the next of many copies of its operands,
// so that 1 GiB goes by before any is used again: four times the largest last-level cache, the MI300X's.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "runtime.h"
#include "values.h"

namespace ringcast::measure {

// On the current device.
class Buffer {
 public:
  explicit Buffer(std::int64_t bytes);

  template <class T = char>
  T* as() const {
    return static_cast<T*>(data_.get());
  }
  std::int64_t bytes() const { return bytes_; }
  void set_bytes(int value, hipStream_t stream) const;
  // All bits set is NaN in every float type, so an element that a kernel leaves out fails its check.
  void poison(hipStream_t stream) const { set_bytes(0xFF, stream); }

 private:
  std::shared_ptr<void> data_;
  std::int64_t bytes_;
};

template <class T>
std::vector<T> read_back(const T* data, std::size_t count, hipStream_t stream) {
  std::vector<T> values(count);
  CHECKED(hipMemcpyAsync(values.data(), data, count * sizeof(T), hipMemcpyDeviceToHost, stream));
  CHECKED(hipStreamSynchronize(stream));
  return values;
}

// A kernel's operands: random inputs and poisoned outputs. Sizes are doubles, since a plan's products may overflow.
class OperandSets {
 public:
  OperandSets(Type type, const std::vector<double>& input_bytes, const std::vector<double>& output_bytes, bool cold,
              hipStream_t stream);

  void advance() { current_ = (current_ + 1) % sets_; }
  const void* input(int index) const { return operand(index); }
  void* output(int index) const { return operand(inputs_ + index); }

 private:
  char* operand(int index) const { return buffers_[index].as() + buffers_[index].bytes() / sets_ * current_; }

  std::vector<Buffer> buffers_;
  int inputs_;
  std::int64_t sets_ = 1;
  std::int64_t current_ = 0;
};

}  // namespace ringcast::measure
