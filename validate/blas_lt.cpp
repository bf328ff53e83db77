// FP8 GEMM, which only hipBLASLt and cuBLASLt offer: E4M3 inputs, a bf16 result, and the library's first choice of
// kernel.
#include "blas.h"
#include "buffers.h"

#ifdef RINGCAST_BLAS_LT
#ifdef RINGCAST_CUDA
#include <cublasLt.h>

#define HIPBLASLT_MATMUL_DESC_TRANSA CUBLASLT_MATMUL_DESC_TRANSA
#define HIPBLASLT_MATMUL_DESC_TRANSB CUBLASLT_MATMUL_DESC_TRANSB
#define HIPBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES
#define HIPBLASLT_MATRIX_LAYOUT_BATCH_COUNT CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT
#define HIPBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET
#define hipblasLtCreate cublasLtCreate
#define hipblasLtHandle_t cublasLtHandle_t
#define hipblasLtMatmul cublasLtMatmul
#define hipblasLtMatmulAlgoGetHeuristic cublasLtMatmulAlgoGetHeuristic
#define hipblasLtMatmulDescCreate cublasLtMatmulDescCreate
#define hipblasLtMatmulDescDestroy cublasLtMatmulDescDestroy
#define hipblasLtMatmulDescSetAttribute cublasLtMatmulDescSetAttribute
#define hipblasLtMatmulDesc_t cublasLtMatmulDesc_t
#define hipblasLtMatmulHeuristicResult_t cublasLtMatmulHeuristicResult_t
#define hipblasLtMatmulPreferenceCreate cublasLtMatmulPreferenceCreate
#define hipblasLtMatmulPreferenceDestroy cublasLtMatmulPreferenceDestroy
#define hipblasLtMatmulPreferenceSetAttribute cublasLtMatmulPreferenceSetAttribute
#define hipblasLtMatmulPreference_t cublasLtMatmulPreference_t
#define hipblasLtMatrixLayoutCreate cublasLtMatrixLayoutCreate
#define hipblasLtMatrixLayoutDestroy cublasLtMatrixLayoutDestroy
#define hipblasLtMatrixLayoutSetAttribute cublasLtMatrixLayoutSetAttribute
#define hipblasLtMatrixLayout_t cublasLtMatrixLayout_t
#else
#include <hipblaslt/hipblaslt.h>
#endif

namespace ringcast::measure {
namespace {

constexpr std::uint64_t kWorkspaceBytes = 32 << 20;

template <class Handle>
using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

hipDataType fp8_type([[maybe_unused]] bool fnuz) {
#if defined(RINGCAST_CUDA)
  return CUDA_R_8F_E4M3;
#elif HIPBLASLT_VERSION_MAJOR >= 1
  return fnuz ? HIP_R_8F_E4M3_FNUZ : HIP_R_8F_E4M3;
#else
  if (!fnuz) skip("fp8 on this GPU needs hipBLASLt 1.0");
  return HIP_R_8F_E4M3_FNUZ;
#endif
}

// Of a row-major matrix, which the library sees transposed.
Owned<hipblasLtMatrixLayout_t> layout_of(hipDataType type, std::int64_t rows, std::int64_t columns, bool transposed,
                                         std::int32_t batch) {
  if (transposed) std::swap(rows, columns);
  hipblasLtMatrixLayout_t layout = nullptr;
  CHECKED(hipblasLtMatrixLayoutCreate(&layout, type, columns, rows, columns));
  Owned<hipblasLtMatrixLayout_t> owned(layout, hipblasLtMatrixLayoutDestroy);
  const std::int64_t stride = rows * columns;
  CHECKED(hipblasLtMatrixLayoutSetAttribute(layout, HIPBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &batch, sizeof batch));
  CHECKED(
      hipblasLtMatrixLayoutSetAttribute(layout, HIPBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, &stride, sizeof stride));
  return owned;
}

Owned<hipblasLtMatmulDesc_t> operation_of(const GemmShape& shape) {
  hipblasLtMatmulDesc_t operation = nullptr;
  CHECKED(hipblasLtMatmulDescCreate(&operation, HIPBLAS_COMPUTE_32F, HIP_R_32F));
  Owned<hipblasLtMatmulDesc_t> owned(operation, hipblasLtMatmulDescDestroy);
  const std::int32_t first = shape.trans_b ? HIPBLAS_OP_T : HIPBLAS_OP_N;
  const std::int32_t second = shape.trans_a ? HIPBLAS_OP_T : HIPBLAS_OP_N;
  CHECKED(hipblasLtMatmulDescSetAttribute(operation, HIPBLASLT_MATMUL_DESC_TRANSA, &first, sizeof first));
  CHECKED(hipblasLtMatmulDescSetAttribute(operation, HIPBLASLT_MATMUL_DESC_TRANSB, &second, sizeof second));
  return owned;
}

}  // namespace

GemmLaunch fp8_gemm(const GemmShape& shape, bool fnuz, hipStream_t stream) {
  static hipblasLtHandle_t handle = nullptr;
  if (handle == nullptr) CHECKED(hipblasLtCreate(&handle));
  const auto batch = static_cast<std::int32_t>(shape.batch);
  const auto operation = operation_of(shape);
  const auto of_a = layout_of(fp8_type(fnuz), shape.m, shape.k, shape.trans_a, batch);
  const auto of_b = layout_of(fp8_type(fnuz), shape.k, shape.n, shape.trans_b, batch);
  const auto of_c = layout_of(HIP_R_16BF, shape.m, shape.n, false, batch);

  hipblasLtMatmulPreference_t preference = nullptr;
  CHECKED(hipblasLtMatmulPreferenceCreate(&preference));
  const Owned<hipblasLtMatmulPreference_t> owned(preference, hipblasLtMatmulPreferenceDestroy);
  CHECKED(hipblasLtMatmulPreferenceSetAttribute(preference, HIPBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &kWorkspaceBytes,
                                                sizeof kWorkspaceBytes));
  hipblasLtMatmulHeuristicResult_t choice{};
  int choices = 0;
  CHECKED(hipblasLtMatmulAlgoGetHeuristic(handle, operation.get(), of_b.get(), of_a.get(), of_c.get(), of_c.get(),
                                          preference, 1, &choice, &choices));
  if (choices == 0) skip("the BLAS library has no kernel for this type and shape");

  return [=, workspace = Buffer(kWorkspaceBytes)](const void* a, const void* b, void* c) {
    const float one = 1;
    const float zero = 0;
    CHECKED(hipblasLtMatmul(handle, operation.get(), &one, b, of_b.get(), a, of_a.get(), &zero, c, of_c.get(), c,
                            of_c.get(), &choice.algo, workspace.as(), kWorkspaceBytes, stream));
  };
}

}  // namespace ringcast::measure

#else

ringcast::measure::GemmLaunch ringcast::measure::fp8_gemm(const GemmShape&, bool, hipStream_t) {
  skip("fp8 needs a build with hipBLASLt");
}

#endif
