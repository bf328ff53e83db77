// Where a transformer's shape comes from: a scenario's keys, or a Hugging Face config.json.
#pragma once

#include "sim/workload/transformer.h"

namespace ringcast {

struct ShapeKey {
  const char* name;
  std::int64_t Transformer::*member;
  std::int64_t least, most;
  std::vector<std::string> in_config;
};
const std::vector<ShapeKey>& shape_keys();

// Sets what the file says of `model`, and returns the length of its sliding window, if it uses one.
std::optional<std::int64_t> read_hugging_face(const std::filesystem::path& path, Transformer& model,
                                              Warnings& warnings);

}  // namespace ringcast
