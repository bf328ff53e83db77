#include "blas.h"

#include <cstdint>

namespace ringcast::measure {
namespace {

#if defined(RINGCAST_CUDA) || hipblasVersionMajor >= 2
#ifdef RINGCAST_CUDA
constexpr hipblasComputeType_t kTf32Compute = CUBLAS_COMPUTE_32F_FAST_TF32;
#else  // hipBLAS's GemmEx has no compute type for tf32, which is fp32 under a math mode
constexpr hipblasComputeType_t kTf32Compute = HIPBLAS_COMPUTE_32F;
#endif

struct BlasTypes {
  hipDataType input;
  hipDataType output;
  hipblasComputeType_t compute;
};

const std::map<Type, BlasTypes> kBlasTypes{{Type::fp64, {HIP_R_64F, HIP_R_64F, HIPBLAS_COMPUTE_64F}},
                                           {Type::fp32, {HIP_R_32F, HIP_R_32F, HIPBLAS_COMPUTE_32F}},
                                           {Type::tf32, {HIP_R_32F, HIP_R_32F, kTf32Compute}},
                                           {Type::fp16, {HIP_R_16F, HIP_R_16F, HIPBLAS_COMPUTE_32F}},
                                           {Type::bf16, {HIP_R_16BF, HIP_R_16BF, HIPBLAS_COMPUTE_32F}},
                                           {Type::int8, {HIP_R_8I, HIP_R_32I, HIPBLAS_COMPUTE_32I}}};
#else  // ROCm 5
struct BlasTypes {
  hipblasDatatype_t input;
  hipblasDatatype_t output;
  hipblasDatatype_t compute;
};

const std::map<Type, BlasTypes> kBlasTypes{{Type::fp64, {HIPBLAS_R_64F, HIPBLAS_R_64F, HIPBLAS_R_64F}},
                                           {Type::fp32, {HIPBLAS_R_32F, HIPBLAS_R_32F, HIPBLAS_R_32F}},
                                           {Type::fp16, {HIPBLAS_R_16F, HIPBLAS_R_16F, HIPBLAS_R_32F}},
                                           {Type::bf16, {HIPBLAS_R_16B, HIPBLAS_R_16B, HIPBLAS_R_32F}},
                                           {Type::int8, {HIPBLAS_R_8I, HIPBLAS_R_32I, HIPBLAS_R_32I}}};
#endif

// Alpha and beta have the type that the GEMM accumulates in.
const void* one_for(Type type) {
  static const double fp64 = 1;
  static const float fp32 = 1;
  static const std::int32_t int32 = 1;
  if (type == Type::fp64) return &fp64;
  return type == Type::int8 ? static_cast<const void*>(&int32) : &fp32;
}

// Made once, since that takes longer than most points.
hipblasHandle_t blas_handle() {
  static hipblasHandle_t handle = nullptr;
  if (handle == nullptr) CHECKED(hipblasCreate(&handle));
  return handle;
}

}  // namespace

void check_status(hipblasStatus_t status, const char* call) {
  if (status == HIPBLAS_STATUS_SUCCESS) return;
  if (status == HIPBLAS_STATUS_ALLOC_FAILED) skip("not enough GPU memory");
  if (status == HIPBLAS_STATUS_NOT_SUPPORTED || status == HIPBLAS_STATUS_ARCH_MISMATCH) {
    skip("the BLAS library has no kernel for this type and shape");
  }
  failed(function_in(call) + ": " + hipblasStatusToString(status));
}

GemmLaunch library_gemm(const GemmShape& shape, hipStream_t stream) {
  if (kBlasTypes.count(shape.type) == 0) skip("the BLAS library has no GEMM of this type");
  CHECKED(hipblasSetStream(blas_handle(), stream));
#if !defined(RINGCAST_CUDA) && hipblasVersionMajor >= 2
  CHECKED(hipblasSetMathMode(blas_handle(), shape.type == Type::tf32 ? HIPBLAS_XF32_XDL_MATH : HIPBLAS_DEFAULT_MATH));
#endif
  return [shape, types = kBlasTypes.at(shape.type)](const void* a, const void* b, void* c) {
    static const double zero = 0;  // all bits clear, so zero in every type
    const int m = static_cast<int>(shape.m);
    const int n = static_cast<int>(shape.n);
    const int k = static_cast<int>(shape.k);
    const hipblasOperation_t op_a = shape.trans_a ? HIPBLAS_OP_T : HIPBLAS_OP_N;
    const hipblasOperation_t op_b = shape.trans_b ? HIPBLAS_OP_T : HIPBLAS_OP_N;
    const int lda = shape.trans_a ? m : k;
    const int ldb = shape.trans_b ? k : n;
    if (shape.batch == 1) {
      CHECKED(hipblasGemmEx(blas_handle(), op_b, op_a, n, m, k, one_for(shape.type), b, types.input, ldb, a,
                            types.input, lda, &zero, c, types.output, n, types.compute, HIPBLAS_GEMM_DEFAULT));
    } else {
      CHECKED(hipblasGemmStridedBatchedEx(blas_handle(), op_b, op_a, n, m, k, one_for(shape.type), b, types.input, ldb,
                                          shape.k * shape.n, a, types.input, lda, shape.m * shape.k, &zero, c,
                                          types.output, n, shape.m * shape.n, static_cast<int>(shape.batch),
                                          types.compute, HIPBLAS_GEMM_DEFAULT));
    }
  };
}

std::string blas_version() {
#ifdef RINGCAST_CUDA
  const char* name = "cublas-";
  int major = 0;
  int minor = 0;
  int patch = 0;
  CHECKED(cublasGetProperty(MAJOR_VERSION, &major));
  CHECKED(cublasGetProperty(MINOR_VERSION, &minor));
  CHECKED(cublasGetProperty(PATCH_LEVEL, &patch));
#else  // hipBLAS has no call for this, so it is the version built against
  const char* name = "hipblas-";
  const int major = hipblasVersionMajor;
  const int minor = hipblasVersionMinor;
  const int patch = hipblasVersionPatch;
#endif
  return name + std::to_string(major) + "." + std::to_string(minor) + "." + std::to_string(patch);
}

}  // namespace ringcast::measure
