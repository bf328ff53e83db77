#include "sim/measure/torch_type.h"

#include <map>

#include "sim/core/text.h"

namespace ringcast {

std::optional<DataType> torch_type(std::string_view name) {
  using enum DataType;
  static const std::map<std::string, DataType> types{{"float", fp32},
                                                     {"double", fp64},
                                                     {"half", fp16},
                                                     {"bfloat16", bf16},
                                                     {"tf32", tf32},
                                                     {"int", int32},
                                                     {"long", int64},
                                                     {"long int", int64},
                                                     {"byte", int8},
                                                     {"char", int8},
                                                     {"bool", int8},
                                                     {"signed char", int8},
                                                     {"unsigned char", int8},
                                                     {"short", fp16},
                                                     {"short int", fp16},
                                                     {"complex<float>", complex64},
                                                     {"complex<double>", complex128}};
  const std::string key = lower(name.substr(name.starts_with("c10::") ? 5 : 0));
  if (key.starts_with("float8")) return fp8;
  return types.contains(key) ? std::optional(types.at(key)) : std::nullopt;
}

}  // namespace ringcast
