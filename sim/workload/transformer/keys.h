// Where a transformer's shape comes from: a scenario's keys, or a Hugging Face config.json.
#pragma once

#include <functional>

#include "sim/workload/transformer/transformer.h"

namespace ringcast {

struct ShapeKey {
  const char* name;
  std::int64_t Transformer::*member;
  std::int64_t least, most;
  std::vector<std::string> in_config;
};
const std::vector<ShapeKey>& shape_keys();

// Which layers are of which kind, by number, so that it holds for any count of layers.
struct LayerPattern {
  std::function<bool(std::int64_t)> has_experts = [](std::int64_t) { return true; };
  std::function<bool(std::int64_t)> slides = [](std::int64_t) { return true; };
};

// Sets what the file says of `model`, whose framework and phase are known.
LayerPattern read_hugging_face(const std::filesystem::path& path, Transformer& model, Warnings& warnings);

}  // namespace ringcast
