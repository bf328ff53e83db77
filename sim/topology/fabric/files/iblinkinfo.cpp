// iblinkinfo: a line for each port, under a header for each device or, with -l, after the device's GUID and
// description. Peers are given by LID, so devices are known by theirs.
#include "sim/core/log_lines.h"
#include "sim/core/text.h"
#include "sim/topology/fabric/files/fabric_readers.h"
#include "sim/topology/fabric/files/infiniband.h"

namespace ringcast {
namespace {

// "Switch: 0x0002c9020046c588 leaf7:" or "CA: host2 mlx5_0:"; older versions lack the first colon.
std::optional<IbPort> linkinfo_header(std::string_view line) {
  const std::vector<std::string_view> words = words_of(line);
  const std::string first = words.empty() ? "" : lower(words[0].substr(0, words[0].find(':')));
  if (!line.ends_with(':') || (first != "switch" && first != "ca" && first != "router")) return std::nullopt;
  using enum IbPort::Kind;
  IbPort device{.kind = first == "switch" ? of_switch : first == "ca" ? adapter : router};
  line = trim(line.substr(words[0].size()));
  if (words.size() > 1 && device.kind == of_switch && lower(words[1]).starts_with("0x")) {
    device.guid = lower(words[1].substr(0, words[1].find(':')));
    line.remove_prefix(words[1].size());
  }
  device.description = trim(line.substr(0, line.rfind(':')));
  return device;
}

// One side of the arrow: a GUID if any, a description if any, and a LID and a port before the brackets.
IbPort linkinfo_port(std::string_view side, IbPort port, const Place& place) {
  const std::size_t open = side.find('"'), close = side.rfind('"');
  std::string rest(side);
  if (open != close) {
    port.description = quoted_part(side, '"');
    rest.replace(open, close - open + 1, " ");
  }
  const std::vector<std::string> words = split(rest.substr(0, rest.find('[')), " \t");
  const auto lid = words.size() < 2 ? std::nullopt : to_integer(words[words.size() - 2]);
  const auto number = words.size() < 2 ? std::nullopt : to_integer(words.back());
  if (!lid || !(number >= 0 && number <= 255) || !contains(rest, "]") ||
      (open == close && open != std::string_view::npos))
    fail_at(place, "the port's line lacks a LID, a port or a description; is it cut short?");
  if (lower(words[0]).starts_with("0x")) port.guid = lower(words[0]);
  port.device = fmt::format("lid{}", *lid);
  port.number = static_cast<int>(*number);
  return port;
}

}  // namespace

std::optional<FabricFile> read_iblinkinfo(const FabricText& input) {
  if (!contains(input.text, "==(")) return std::nullopt;
  std::vector<IbCable> cables;
  std::vector<std::size_t> inactive;
  IbPort device;
  Place place{input.path};
  for (const std::string_view line : split_lines(input.text)) {
    ++place.line;
    const std::size_t arrow = line.find("==("), head = line.find("==>");
    if (arrow == std::string_view::npos) {
      device = linkinfo_header(trim(line)).value_or(device);
      continue;
    }
    if (head == std::string_view::npos || head < arrow) fail_at(place, "the port's line is cut short");
    const std::string state = lower(line.substr(arrow + 3, head - arrow - 3));
    if (!contains(state, "linkup")) continue;
    if (!contains(state, "active") || contains(line, "Port not available")) {
      inactive.push_back(place.line);
      continue;
    }
    const std::vector<std::string_view> words = words_of(state);
    if (words.size() < 2 || !ib_lanes(words[0])) fail_at(place, "the link has no width, such as 4X");
    cables.push_back({place, linkinfo_port(line.substr(0, arrow), device, place),
                      linkinfo_port(line.substr(head + 3), {}, place), *ib_lanes(words[0]),
                      ib_lane_rate(contains(state, "fdr10") ? "FDR10" : words[1], place)});
  }
  FabricFile file = infiniband_fabric(cables, "iblinkinfo");
  if (!inactive.empty()) {
    warn(file.warnings, "{}:{}: {} up but not active, or without a peer that answers, and left out", input.path,
         inactive[0], inactive.size() == 1 ? "a port is" : fmt::format("{} ports are", inactive.size()));
  }
  return file;
}

}  // namespace ringcast
