#include "sim/topology/fabric/files/infiniband.h"

#include <map>
#include <set>

#include "sim/core/host_list.h"
#include "sim/core/text.h"

namespace ringcast {
namespace {

using PortKind = IbPort::Kind;

struct IbSpeed {
  std::string_view name;
  double signalling, data;  // Gb/s
};
constexpr IbSpeed kIbSpeeds[] = {{"SDR", 2.5, 2},        {"DDR", 5, 4},           {"QDR", 10, 8},
                                 {"FDR10", 10.3125, 10}, {"FDR", 14.0625, 13.64}, {"EDR", 25.78125, 25},
                                 {"HDR", 53.125, 50},    {"NDR", 106.25, 100},    {"XDR", 212.5, 200}};

struct IbDevice {
  IbPort first_seen;
  std::set<int> ports;
  bool has_record = false;  // it was the near end of some cable
  std::optional<int> as_switch;

  // SHARP's engine within a switch shows as an adapter.
  bool is_in_a_switch() const { return contains(first_seen.description, "Aggregation Node"); }
};

// "HCA-4" is the adapter that other hosts call mlx5_3.
std::optional<int> adapter_number(const std::string& name) {
  const std::size_t mark = name.find_last_of("_-");
  const std::size_t first = name.find_first_of("0123456789", mark == std::string::npos ? 0 : mark);
  if (first == std::string::npos) return std::nullopt;
  const auto number =
      to_integer(name.substr(first, std::min<std::size_t>(6, name.find_first_not_of("0123456789", first) - first)));
  return static_cast<int>(*number) - (upper(name).starts_with("HCA") ? 1 : 0);
}

bool is_factory_text(const std::string& description) {
  const std::string text = lower(description);
  return std::ranges::any_of(std::array{"mellanox technologies", "connectx", "channel adapter", "bluefield"},
                             [&](const char* mark) { return contains(text, mark); });
}

// The host's name and the adapter's. A host that was never given a name tells nothing.
std::pair<std::string, std::string> host_and_adapter(const std::string& description) {
  const std::vector<std::string> words = split(description, " \t");
  if (words.empty() || is_factory_text(description) ||
      (words.size() == 1 && (upper(words[0]).starts_with("HCA-") || words[0].starts_with("mlx"))))
    return {};
  const std::string key = host_key(words[0]);
  if (key == "localhost" || key == "ubuntu") return {};
  return {words[0], words.size() > 1 ? words[1] : ""};
}

// iblinkinfo does not say what a peer without a record is. Each port of an adapter has a LID of its own.
bool is_switch(const IbDevice& device) {
  if (device.first_seen.kind != PortKind::unknown) return device.first_seen.kind == PortKind::of_switch;
  if (device.ports.size() > 1 || *device.ports.begin() > 2) return true;
  const std::vector<std::string> words = split(device.first_seen.description, " \t");
  const bool names_an_adapter =
      words.size() > 1 && adapter_number(words[1]) && !is_factory_text(device.first_seen.description);
  return !names_an_adapter && !device.is_in_a_switch() && !contains(lower(device.first_seen.description), "connectx");
}

// "MF0;leaf7:MQM9700/U1" is leaf7.
std::string plain_switch_name(const std::string& description) {
  std::string name(description.starts_with("MF0;") ? description.substr(4, description.find(':') - 4) : description);
  return name.find_first_of(" \t,:/=[]") == std::string::npos ? name : "";
}

class IbReader {
 public:
  explicit IbReader(const std::vector<IbCable>& cables) {
    for (const IbCable& cable : cables) {
      note(cable.near).has_record = true;
      note(cable.far);
    }
    add_switches();
    std::set<std::pair<std::string, int>> used;
    for (const IbCable& cable : cables) {
      const bool near_is_new = used.emplace(cable.near.device, cable.near.number).second;
      if (used.emplace(cable.far.device, cable.far.number).second && near_is_new) add_cable(cable);
    }
    gather_hosts();
    set_tiers();
  }

  int switches_without_record() const {
    return std::ranges::count_if(devices_,
                                 [](const auto& each) { return each.second.as_switch && !each.second.has_record; });
  }

  FabricFile file{.kind = FabricFile::Kind::infiniband};

 private:
  IbDevice& note(const IbPort& port) {
    IbDevice& device = devices_.try_emplace(port.device, IbDevice{port}).first->second;
    if (port.kind != PortKind::unknown) device.first_seen.kind = port.kind;
    if (!port.guid.empty()) device.first_seen.guid = port.guid;
    if (device.first_seen.description.empty()) device.first_seen.description = port.description;
    device.ports.insert(port.number);
    return device;
  }

  static std::string id_of(const IbDevice& device) {
    return device.first_seen.guid.empty() ? device.first_seen.device : device.first_seen.guid;
  }

  // In order of name. One whose description is no name of its own goes by its GUID.
  void add_switches() {
    std::map<std::string, int> uses;
    std::vector<std::pair<std::string, IbDevice*>> named;
    for (auto& [id, device] : devices_) {
      if (is_switch(device))
        ++uses[lower(named.emplace_back(plain_switch_name(device.first_seen.description), &device).first)];
    }
    for (auto& [name, device] : named) {
      if (name.empty() || uses[lower(name)] > 1) name = id_of(*device);
    }
    std::ranges::sort(named, host_comes_before, &std::pair<std::string, IbDevice*>::first);
    for (const auto& [name, device] : named) device->as_switch = file.fabric.add_switch({name});
  }

  void add_cable(const IbCable& cable) {
    const IbPort *one = &cable.near, *other = &cable.far;
    const auto switch_of = [&](const IbPort* port) { return devices_.at(port->device).as_switch; };
    if (switch_of(other) < switch_of(one)) std::swap(one, other);
    if (!switch_of(other) || switch_of(one) == switch_of(other)) return;
    const Bandwidth rate = cable.lane_rate * cable.lanes;
    if (switch_of(one)) {
      const auto [known, added] = trunks_.try_emplace({*switch_of(one), *switch_of(other)}, file.fabric.trunks.size());
      if (added) file.fabric.trunks.push_back({*switch_of(one), *switch_of(other)});
      file.fabric.trunks[known->second].cables.push_back({one->number, other->number, rate, cable.lanes});
      return;
    }
    const IbDevice& device = devices_.at(one->device);
    if (device.is_in_a_switch() || device.first_seen.kind == PortKind::router) return;
    const auto [host, name] = host_and_adapter(device.first_seen.description);
    // Two ports of one adapter share its name.
    const int number = adapter_number(name).value_or(0) * 2 + (one->number > 1 ? 1 : 0);
    FabricHost& owner = (host.empty() ? nameless_ : named_)[lower(host.empty() ? id_of(device) : host)];
    owner.name = host.empty() ? id_of(device) : host;
    owner.adapters.push_back({*switch_of(other), name, number, rate, cable.lanes});
  }

  // If no adapter names its host, each stands for one.
  void gather_hosts() {
    if (named_.empty()) std::swap(named_, nameless_);
    for (auto& [key, host] : named_) {
      std::ranges::sort(host.adapters, {}, [](const Adapter& each) { return std::pair(each.number, each.leaf); });
      file.hosts.push_back(std::move(host));
    }
    for (const auto& [key, host] : nameless_)
      file.unnamed.insert(file.unnamed.end(), host.adapters.begin(), host.adapters.end());
  }

  // A few hosts do not make a spine a leaf: most of a spine's neighbours have more.
  std::vector<int> find_leaves(const std::vector<std::vector<int>>& neighbours) const {
    std::vector<int> adapters(neighbours.size()), leaves;
    for (const FabricHost& host : file.hosts) {
      for (const Adapter& adapter : host.adapters) ++adapters[adapter.leaf];
    }
    for (const Adapter& adapter : file.unnamed) ++adapters[adapter.leaf];
    for (int each = 0; each < std::ssize(neighbours); ++each) {
      const auto fuller =
          std::ranges::count_if(neighbours[each], [&](int other) { return adapters[other] > 2 * adapters[each]; });
      if (adapters[each] > 0 && (fuller < 2 || 2 * fuller <= std::ssize(neighbours[each]))) leaves.push_back(each);
    }
    return leaves;
  }

  void set_tiers() {
    std::vector<FabricSwitch>& switches = file.fabric.switches;
    std::vector<std::vector<int>> neighbours(switches.size());
    for (const Trunk& trunk : file.fabric.trunks) {
      neighbours[trunk.lower].push_back(trunk.upper);
      neighbours[trunk.upper].push_back(trunk.lower);
    }
    std::vector<int> reached = find_leaves(neighbours);
    for (FabricSwitch& each : switches) each.tier = -1;
    for (const int leaf : reached) switches[leaf].tier = 0;
    for (std::size_t next = 0; next < reached.size(); ++next) {
      for (const int other : neighbours[reached[next]]) {
        if (switches[other].tier >= 0) continue;
        switches[other].tier = switches[reached[next]].tier + 1;
        reached.push_back(other);
      }
    }
    for (FabricSwitch& each : switches) each.tier = std::abs(each.tier);
    for (Trunk& trunk : file.fabric.trunks) {
      if (switches[trunk.lower].tier > switches[trunk.upper].tier) {
        std::swap(trunk.lower, trunk.upper);
        for (Cable& cable : trunk.cables) std::swap(cable.lower_port, cable.upper_port);
      }
      std::ranges::sort(trunk.cables, {}, &Cable::lower_port);
    }
    std::ranges::sort(file.fabric.trunks, {}, [](const Trunk& trunk) { return std::pair(trunk.lower, trunk.upper); });
  }

  std::map<std::string, IbDevice> devices_;
  std::map<std::pair<int, int>, int> trunks_;
  std::map<std::string, FabricHost> named_, nameless_;
};

}  // namespace

Bandwidth ib_lane_rate(std::string_view speed, const Place& place) {
  const double signalling = to_number(speed).value_or(0);
  for (const IbSpeed& known : kIbSpeeds) {
    if (upper(speed) == known.name || std::abs(signalling / known.signalling - 1) < 0.01)
      return gb_per_s(known.data / 8);
  }
  fail_at(place,
          "the link's speed '{}' is none from SDR to XDR; the line is cut short, or the tool is older than the link",
          speed);
}

std::optional<int> ib_lanes(std::string_view width) {
  const auto lanes = lower(width).ends_with('x') ? to_integer(width.substr(0, width.size() - 1)) : std::nullopt;
  return lanes >= 1 && lanes <= 12 ? std::optional<int>(*lanes) : std::nullopt;
}

std::string quoted_part(std::string_view text, char mark) {
  const std::size_t first = text.find(mark), last = text.rfind(mark);
  return first == last ? "" : std::string(trim(text.substr(first + 1, last - first - 1)));
}

FabricFile infiniband_fabric(const std::vector<IbCable>& cables, std::string format) {
  if (cables.empty()) return {};
  const Place whole{cables[0].place.file};
  IbReader reader = at_place(whole, [&] { return IbReader(cables); });
  reader.file.format = std::move(format);
  if (const int unseen = reader.switches_without_record(); unseen > 0) {
    warn(reader.file.warnings, "{}: is an excerpt: {} of its switches {} only as peers, so cables may be missing",
         whole.file, unseen, unseen == 1 ? "appears" : "appear");
  }
  return std::move(reader.file);
}

}  // namespace ringcast
