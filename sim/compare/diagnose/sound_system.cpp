#include "sim/compare/diagnose/sound_system.h"

#include "sim/core/data_folder.h"
#include "sim/core/text.h"

namespace ringcast {
namespace {

// A setting is harmful if the run's largest size takes this many times as long with it.
constexpr double kHarmful = 1.1;

// The variables that turn hardware off. NCCL_ALGO and NCCL_PROTO choose what is measured, so they are not among them.
std::optional<CauseKind> kind_of_setting(const std::string& setting) {
  using enum CauseKind;
  static const std::map<std::string, CauseKind> kinds{
      {"NCCL_P2P_DISABLE", p2p_off},   {"NCCL_P2P_LEVEL", p2p_off},          {"NCCL_NET_GDR_LEVEL", gdr_off},
      {"NCCL_NET_GDR_READ", gdr_off},  {"NCCL_IB_DISABLE", sockets},         {"NCCL_NET", sockets},
      {"NCCL_IB_HCA", fewer_nics},     {"NCCL_MAX_NCHANNELS", few_channels}, {"NCCL_MAX_NRINGS", few_channels},
      {"NCCL_MAX_CTAS", few_channels}, {"NCCL_NVLS_ENABLE", nvls_off}};
  const auto found = kinds.find(upper(setting.substr(0, setting.find('='))));
  return found == kinds.end() ? std::nullopt : std::optional(found->second);
}

SystemOptions with_first(SystemOptions options, const Suspect& change) {
  options.env.insert(options.env.begin(), change.env.begin(), change.env.end());
  options.set.insert(options.set.begin(), change.set.begin(), change.set.end());
  return options;
}

// A list of ports means something only by the names of the user's own dump. With other names, its length does.
std::optional<Suspect> in_terms_of(const System& system, const PortFilter& filter, Suspect suspect) {
  const Machine& machine = system.cluster.machine(0);
  const auto is_there = [&](const std::string& name) {
    return std::ranges::any_of(machine.ports, [&](const Port& port) { return port.name.starts_with(name); });
  };
  if (!is_shipped("topologies", system.options.topology) &&
      (filter.excludes || std::ranges::all_of(filter.names, is_there)))
    return suspect;
  const auto is_one_port = [](const std::string& name) {
    return !name.empty() && name != "mlx5" && std::isdigit(static_cast<unsigned char>(name.back())) != 0;
  };
  if (filter.excludes || filter.names.empty() || !std::ranges::all_of(filter.names, is_one_port) ||
      std::ssize(filter.names) >= working_ports(machine)) {
    return std::nullopt;
  }
  suspect.env.clear();
  suspect.set = {fmt::format("nic.count={}", filter.names.size())};
  return suspect;
}

bool lacks_gdr(const System& system) {
  const Machine& machine = system.cluster.machine(0);
  return system.cluster.nodes() > 1 && system.gpu(0).pcie_p2p && !system.library.over_sockets &&
         !machine.ports.empty() && !(machine.fastest_port()->gdr && machine.gpus[0].gdr);
}

}  // namespace

int working_ports(const Machine& machine) {
  return std::ranges::count_if(
      machine.ports, [&](const Port& port) { return !machine.links[port.link].down && !machine.is_management(port); });
}

SoundSystem sound_system(SystemOptions options, std::size_t logged, bool may_be_torn, CollectiveRequest request) {
  request.sizes = {request.sizes.back()};
  const auto time_on = [&](const SystemOptions& each) {
    const System system(each);
    return predict_collective(system, system.communicator(), request).results[0].time;
  };
  const std::vector<std::string> settings(options.env.begin(), options.env.begin() + logged);
  options.env.erase(options.env.begin(), options.env.begin() + logged);
  const System plain(options);
  SoundSystem sound;
  std::vector<Suspect> suspects;
  Suspect obeyed;
  for (const std::string& setting : settings) {
    Warnings reported_later;
    try {
      const PortFilter ports = read_variables({setting}, plain.library.rules, reported_later).ports;
      const auto kind = kind_of_setting(setting);
      if (!kind) {
        obeyed.env.push_back(setting);
        continue;
      }
      std::optional<Suspect> suspect{{.kind = *kind, .env = {setting}, .seen = true, .setting = setting}};
      suspect->description = fmt::format("{}, by {}", facts_of(*kind).title, setting);
      suspect->cure = fmt::format("{} {}, also in nccl.conf or rccl.conf",
                                  kind == CauseKind::fewer_nics ? "list every back-end port in" : "unset",
                                  setting.substr(0, setting.find('=')));
      if (kind == CauseKind::fewer_nics) suspect = in_terms_of(plain, ports, *suspect);
      if (suspect) suspects.push_back(*suspect);
    } catch (const InputError& error) {
      if (!may_be_torn) throw;
      warn(sound.warnings, "a log's {}; it is left out", error.what());
    }
  }
  options = with_first(options, obeyed);
  if (lacks_gdr(plain)) {
    const SystemOptions mended = with_first(options, {.set = {"nic.gdr=on"}});
    if (time_on(options) > time_on(mended) * kHarmful) {
      options = mended;
      sound.taken_out.push_back(
          {CauseKind::gdr_off, "GPUDirect RDMA is off: the dump says gdr=\"0\"", {"nic.gdr=off"}});
      sound.taken_out.back().seen = true;
    }
  }
  sound.options = options;
  const Duration without = suspects.empty() ? Duration{} : time_on(options);
  for (const Suspect& suspect : suspects) {
    // The count of NICs follows the user's own, which may lower it.
    SystemOptions changed = with_first(options, {.env = suspect.env});
    changed.set.insert(changed.set.end(), suspect.set.begin(), suspect.set.end());
    if (time_on(changed) > without * kHarmful) {
      sound.taken_out.push_back(suspect);
    } else {
      sound.options = with_first(sound.options, {.env = suspect.env});
    }
  }
  return sound;
}

}  // namespace ringcast
