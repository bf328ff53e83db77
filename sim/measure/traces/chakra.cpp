// The field numbers are those of et_def.proto in mlcommons/chakra.
#include "sim/measure/traces/chakra.h"

#include <protozero/pbf_reader.hpp>

#include "sim/core/error.h"

namespace ringcast {
namespace {

using protozero::pbf_reader;
using protozero::tag_and_type;
constexpr auto kVarint = protozero::pbf_wire_type::varint;
constexpr auto kDelimited = protozero::pbf_wire_type::length_delimited;
constexpr auto kFixed32 = protozero::pbf_wire_type::fixed32;
constexpr auto kFixed64 = protozero::pbf_wire_type::fixed64;

constexpr std::pair<std::string_view, std::optional<std::int64_t> ChakraNode::*> kChakraNumbers[] = {
    {"comm_type", &ChakraNode::kind},          {"comm_size", &ChakraNode::size}, {"comm_src", &ChakraNode::source},
    {"comm_dst", &ChakraNode::destination},    {"comm_tag", &ChakraNode::tag},   {"num_ops", &ChakraNode::flops},
    {"tensor_size", &ChakraNode::tensor_size}, {"stream", &ChakraNode::stream},  {"tid", &ChakraNode::thread}};

// Writers differ in the width of an integer, so any will do.
void read_chakra_attribute(pbf_reader attribute, ChakraNode& node) {
  std::string name, text;
  std::optional<std::int64_t> number;
  while (attribute.next()) {
    const auto field = attribute.tag();
    if (attribute.wire_type() == kDelimited && (field == 1 || field == 29)) {
      (field == 1 ? name : text) = attribute.get_string();
    } else if (attribute.wire_type() == kVarint) {
      number = field == 15 || field == 17 ? attribute.get_sint64() : attribute.get_int64();
    } else if (attribute.wire_type() == kFixed32 && field != 5) {
      number = field == 23 ? std::int64_t{attribute.get_sfixed32()} : std::int64_t{attribute.get_fixed32()};
    } else if (attribute.wire_type() == kFixed64 && field != 3) {
      number = attribute.get_sfixed64();
    } else {
      attribute.skip();
    }
  }
  if (name == "is_cpu_op") node.on_host = number.value_or(0) != 0;
  if (name == "pg_name") node.group = number ? std::to_string(*number) : text;
  for (const auto& [key, member] : kChakraNumbers) {
    if (name == key) node.*member = number;
  }
}

ChakraNode read_chakra_node(pbf_reader record) {
  ChakraNode node;
  while (record.next()) {
    switch (record.tag_and_type()) {
      case tag_and_type(1, kVarint):
        node.id = record.get_uint64();
        break;
      case tag_and_type(2, kDelimited):
        node.name = record.get_string();
        break;
      case tag_and_type(3, kVarint):
        if (const auto type = record.get_uint64(); type <= 7) node.type = static_cast<ChakraNode::Type>(type);
        break;
      case tag_and_type(5, kVarint):
        node.after.push_back(record.get_uint64());
        break;
      case tag_and_type(5, kDelimited):
        for (const auto id : record.get_packed_uint64()) node.after.push_back(id);
        break;
      case tag_and_type(7, kVarint):
        node.time = microseconds(record.get_uint64());
        break;
      case tag_and_type(8, kDelimited):
        if (pbf_reader inputs = record.get_message();
            node.type == ChakraNode::Type::metadata && inputs.next(1, kDelimited))
          node.values = inputs.get_string();
        break;
      case tag_and_type(10, kDelimited):
        read_chakra_attribute(record.get_message(), node);
        break;
      default:
        record.skip();
    }
  }
  return node;
}

}  // namespace

std::vector<ChakraNode> parse_chakra(std::string_view bytes, const std::string& file) {
  std::vector<ChakraNode> nodes;
  std::size_t record = 0;
  try {
    const char* end = bytes.data() + bytes.size();
    for (const char* at = bytes.data(); at != end; ++record) {
      const std::uint64_t length = protozero::decode_varint(&at, end);
      if (length > static_cast<std::uint64_t>(end - at)) throw protozero::end_of_buffer_exception();
      if (record > 0) nodes.push_back(read_chakra_node(pbf_reader(at, length)));
      at += length;
    }
  } catch (const protozero::exception&) {
    fail_at({file}, "record {} is cut short or damaged, or this is not a Chakra trace", record + 1);
  }
  if (nodes.empty()) fail_at({file}, "has no Chakra nodes");
  return nodes;
}

}  // namespace ringcast
