#include "tests/fabric/fabric_support.h"

#include <map>

namespace ringcast::test {

std::vector<MadeCable> two_rails() {
  std::vector<MadeCable> cables;
  int spine_port = 0;
  for (const std::string group : {"a", "b"}) {
    for (const int rail : {0, 1}) {
      const std::string leaf = fmt::format("l{}{}", group, rail);
      for (int host = 1; host <= 4; ++host)
        cables.push_back({{fmt::format("{}{} mlx5_{}", group, host, rail)}, on_switch(leaf, host)});
      for (int cable = 0; cable < 4; ++cable)
        cables.push_back({on_switch(leaf, 33 + cable), on_switch(cable < 2 ? "s0" : "s1", ++spine_port)});
    }
  }
  return cables;
}

std::string ib_text(const std::vector<MadeCable>& cables, IbTool tool) {
  std::map<std::string, std::vector<MadeCable>> by_device;
  std::map<std::string, int> lids;
  for (const MadeCable& cable : cables) {
    by_device[cable.one.description].push_back(cable);
    by_device[cable.other.description].push_back({cable.other, cable.one, cable.lanes, cable.is_slow});
    for (const MadeEnd* end : {&cable.one, &cable.other}) lids.try_emplace(end->description, lids.size() + 1);
  }
  const auto pick = [](const std::string& device, const char* for_switch, const char* for_adapter) {
    return device.starts_with("MF0") ? for_switch : for_adapter;
  };
  std::string text;
  for (const auto& [device, own] : by_device) {
    const int lid = lids[device];
    if (tool == IbTool::records)
      text += fmt::format("\n{}-{:016x}\"\t# \"{}\"\n", pick(device, "Switch\t64 \"S", "Ca\t1 \"H"), lid, device);
    if (tool == IbTool::linkinfo)
      text += device.starts_with("MF0") ? fmt::format("Switch: 0x{:016x} {}:\n", lid, device) : "CA: " + device + ":\n";
    for (const auto& [near, far, lanes, is_slow] : own) {
      const int peer = lids[far.description];
      const char* speed = is_slow ? "HDR" : "NDR";
      const std::string link = fmt::format("{} {}[  ] ==( {}X {} Gbps Active/  LinkUp)==>", lid, near.port, lanes,
                                           is_slow ? "53.125" : "106.25");
      const std::string remote = fmt::format("{} {}[  ] \"{}\" ( )\n", peer, far.port, far.description);
      if (tool == IbTool::records) {
        text += fmt::format("[{}]\t\"{}-{:016x}\"[{}]\t# \"{}\" lid {} {}x{}\n", near.port,
                            pick(far.description, "S", "H"), peer, far.port, far.description, peer, lanes, speed);
      } else if (tool == IbTool::ports) {
        text += fmt::format("{} {} {} 0x{:016x} {}x {} - {} {} {} 0x{:016x} ( '{}' - '{}' )\n",
                            pick(device, "SW", "CA"), lid, near.port, lid, lanes, speed,
                            pick(far.description, "SW", "CA"), peer, far.port, peer, device, far.description);
      } else if (tool == IbTool::linkinfo) {
        text += fmt::format("    {} {}", link, remote);
      } else {
        text += fmt::format("0x{:016x} \"{:>30}\" {} 0x{:016x} {}", lid, device, link, peer, remote);
      }
    }
  }
  return text;
}

}  // namespace ringcast::test
