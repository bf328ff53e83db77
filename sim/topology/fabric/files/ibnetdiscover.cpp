// ibnetdiscover: a record for each device with a line for each port, or with -p, one line for each port.
#include "sim/core/log_lines.h"
#include "sim/core/text.h"
#include "sim/topology/fabric/files/fabric_readers.h"
#include "sim/topology/fabric/files/infiniband.h"

namespace ringcast {
namespace {

// The number in the first brackets.
std::optional<int> bracketed_port(std::string_view text) {
  const std::string_view inside = text_after(text, "[");
  const auto number = to_integer(inside.substr(0, inside.find(']')));
  return number >= 0 && number <= 255 ? std::optional<int>(*number) : std::nullopt;
}

// The first quoted word is S-, H- or R- and a GUID. The description follows the first #.
std::optional<IbPort> device_named_in(std::string_view line) {
  const std::string_view quoted = text_after(line.substr(0, line.find('#')), "\"");
  const std::string id = lower(quoted.substr(0, quoted.find('"')));
  if (id.size() < 3 || id[1] != '-' || !contains("shr", id.substr(0, 1))) return std::nullopt;
  using enum IbPort::Kind;
  return IbPort{"0x" + id.substr(2), bracketed_port(quoted).value_or(0),
                id[0] == 's'   ? of_switch
                : id[0] == 'h' ? adapter
                               : router,
                quoted_part(text_after(line, "#"), '"')};
}

// [1] "H-e09d7303007a4bd8"[1](e09d7303007a4bd8)  # "host7 mlx5_5" lid 647 4xNDR
IbCable cable_of_record(IbPort near, std::string_view line, const Place& place) {
  const std::optional<IbPort> far = device_named_in(line);
  near.number = *bracketed_port(line);
  for (const std::string_view word : words_of(line.substr(line.rfind('"') + 1))) {
    const std::size_t width = word.find_first_of("xX") + 1;
    if (const auto lanes = ib_lanes(word.substr(0, width)); lanes && far)
      return {place, std::move(near), *far, *lanes, ib_lane_rate(word.substr(width), place)};
  }
  fail_at(place, "the port's line lacks its peer, or a width and speed such as 4xNDR; is it cut short?");
}

std::optional<IbPort::Kind> kind_of_node(std::string_view word) {
  const std::string name = upper(word);
  if (name == "SW") return IbPort::Kind::of_switch;
  if (name == "CA") return IbPort::Kind::adapter;
  return name == "RT" ? std::optional(IbPort::Kind::router) : std::nullopt;
}

// SW 19 10 0x00066a00ec002dea 4x QDR - CA 305 1 0x0011750000790cd4 ( 'switch' - 'host2 HCA-1' )
IbCable cable_of_port_line(const std::vector<std::string_view>& words, std::string_view line, const Place& place) {
  const std::string both = quoted_part(line, '\'');
  const std::size_t middle = both.find("' - '");
  if (words.size() < 11 || !kind_of_node(words[7]) || !ib_lanes(words[4]) || !trim(line).ends_with(')'))
    fail_at(place, "the port's line lacks its width or its peer; is it cut short?");
  const auto port = [&](std::size_t first, const std::string& description) {
    const auto number = at_place(place, [&] { return parse_integer(words[first + 2], "a port's number", 0, 255); });
    return IbPort{lower(words[first + 3]), static_cast<int>(number), *kind_of_node(words[first]), description};
  };
  return {place, port(0, both.substr(0, middle)), port(7, std::string(text_after(both, "' - '"))), *ib_lanes(words[4]),
          ib_lane_rate(words[5], place)};
}

}  // namespace

std::optional<FabricFile> read_ibnetdiscover(const FabricText& input) {
  std::vector<IbCable> cables;
  std::optional<IbPort> record;
  Place place{input.path};
  bool by_ports = false;
  for (const std::string_view line : split_lines(input.text)) {
    ++place.line;
    const std::vector<std::string_view> words = words_of(line);
    if (words.empty()) continue;
    const std::string first = lower(words[0]);
    if (words.size() > 3 && kind_of_node(first) && lower(words[3]).starts_with("0x")) {
      by_ports = true;
      // A port with no cable has no peer, but shows a width and a speed too.
      if (words.size() < 7 || words[6] == "-") cables.push_back(cable_of_port_line(words, line, place));
    } else if ((first == "switch" || first == "ca" || first == "hca" || first == "rt") && device_named_in(line)) {
      record = device_named_in(line);
    } else if (record && first.starts_with('[') && bracketed_port(first)) {
      cables.push_back(cable_of_record(*record, line, place));
    }
  }
  if (!record && !by_ports) return std::nullopt;
  return infiniband_fabric(cables, by_ports ? "ibnetdiscover -p" : "ibnetdiscover");
}

}  // namespace ringcast
