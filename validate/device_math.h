// Device code that the timed kernels and their checks share: 16-bit floats, and a sum over a work-group.
#pragma once

#ifdef RINGCAST_CUDA
#include <cuda_fp16.h>
#else
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>
#endif

#include <cstdint>

namespace ringcast::measure {

inline constexpr int kGroupSize = 256;

struct Half {
  __half value;

  Half() = default;
  __device__ explicit Half(float x) { value = __float2half(x); }
  __device__ explicit operator float() const { return __half2float(value); }
};

// The top half of a float, rounded to nearest even. The vendors' own types differ between releases.
struct BrainFloat {
  std::uint16_t bits;

  BrainFloat() = default;
  __device__ explicit BrainFloat(float x) {
    const unsigned whole = __float_as_uint(x);
    bits = (whole + 0x7FFF + ((whole >> 16) & 1)) >> 16;
  }
  __device__ explicit operator float() const { return __uint_as_float(static_cast<unsigned>(bits) << 16); }
};

__device__ inline std::int64_t thread_index() {
  return static_cast<std::int64_t>(blockIdx.x) * kGroupSize + threadIdx.x;
}
__device__ inline std::int64_t thread_count() { return static_cast<std::int64_t>(gridDim.x) * kGroupSize; }

// Every thread of the work-group calls this, and gets the total. Goes through LDS, so any wave size will do.
template <class Number>
__device__ Number group_sum(Number value) {
  __shared__ Number terms[kGroupSize];
  __syncthreads();
  terms[threadIdx.x] = value;
  __syncthreads();
  for (unsigned half = kGroupSize / 2; half > 0; half /= 2) {
    if (threadIdx.x < half) terms[threadIdx.x] += terms[threadIdx.x + half];
    __syncthreads();
  }
  return terms[0];
}

inline unsigned groups_for(std::int64_t items, std::int64_t each = kGroupSize) {
  return static_cast<unsigned>(items <= 0 ? 1 : (items + each - 1) / each);
}

}  // namespace ringcast::measure
