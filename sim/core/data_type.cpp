#include "sim/core/data_type.h"

#include <array>
#include <map>

#include "sim/core/error.h"
#include "sim/core/text.h"

namespace ringcast {
namespace {

constexpr std::array<std::string_view, 11> kDataTypeNames{"fp64", "fp32",  "tf32",  "fp16",      "bf16",      "fp8",
                                                          "int8", "int32", "int64", "complex64", "complex128"};
constexpr std::array<double, 12> kDataTypeSizes{8, 4, 4, 2, 2, 1, 1, 4, 8, 8, 16, 0.5};

}  // namespace

std::string_view name_in_tests(DataType type) {
  using enum DataType;
  return type == fp32   ? "float"
         : type == fp64 ? "double"
         : type == fp16 ? "half"
         : type == bf16 ? "bfloat16"
                        : name_of(type);
}

DataType parse_data_type(std::string_view text) {
  static const std::map<std::string, std::string> aliases{
      {"double", "fp64"}, {"float64", "fp64"}, {"f64", "fp64"},     {"float", "fp32"},   {"float32", "fp32"},
      {"f32", "fp32"},    {"half", "fp16"},    {"float16", "fp16"}, {"f16", "fp16"},     {"bfloat16", "bf16"},
      {"f8", "fp8"},      {"fp8_e4m3", "fp8"}, {"fp8_e5m2", "fp8"}, {"f8e4m3", "fp8"},   {"f8e5m2", "fp8"},
      {"i8", "int8"},     {"uint8", "int8"},   {"int", "int32"},    {"uint32", "int32"}, {"uint64", "int64"}};
  if (lower(text).ends_with("fp4") || lower(text).ends_with("fp6") || lower(text) == "int4")
    fail("'{}' is not modelled here: the narrowest types have 8 bits, apart from fp4 in gemm, grouped_gemm and moe",
         text);
  const auto alias = aliases.find(lower(trim(text)));
  return static_cast<DataType>(choose(alias == aliases.end() ? text : alias->second, "data type", kDataTypeNames));
}

DataType parse_matrix_type(std::string_view text) {
  const std::string name = lower(trim(text));
  return name == "fp4" || name == "mxfp4" || name == "f4" ? DataType::fp4 : parse_data_type(text);
}

std::string_view name_of(DataType type) {
  return type == DataType::fp4 ? "fp4" : kDataTypeNames.at(static_cast<std::size_t>(type));
}

Bytes size_of(DataType type) { return bytes(kDataTypeSizes.at(static_cast<std::size_t>(type))); }

}  // namespace ringcast
