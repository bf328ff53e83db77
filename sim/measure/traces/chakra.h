// One rank's Chakra execution trace: length-prefixed protobuf records, the metadata and then the nodes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim/core/units.h"

namespace ringcast {

struct ChakraNode {
  enum class Type { invalid, metadata, load, store, compute, send, receive, collective };

  std::uint64_t id = 0;
  std::string name;
  Type type = Type::invalid;
  std::vector<std::uint64_t> after;  // data dependencies; the control ones of real traces have cycles
  Duration time;
  std::string values;  // of a metadata node's inputs

  // The attributes, which are conventions and so may be missing.
  bool on_host = false;
  std::string group;
  std::optional<std::int64_t> kind, size, source, destination, tag, flops, tensor_size, stream, thread;
};

std::vector<ChakraNode> parse_chakra(std::string_view bytes, const std::string& file);

}  // namespace ringcast
