#include "sim/compare/diagnose/findings.h"

#include "sim/compare/diagnose/sound_system.h"
#include "sim/core/text.h"

namespace ringcast {
namespace {

std::size_t count_of(const LogEvidence& evidence, Sign sign) {
  const Sighting* seen = evidence.find(sign);
  return seen == nullptr ? 0 : seen->count;
}

// The hosts that show `bad`, if others show only `good`. Most logs have the lines of some hosts only.
std::vector<std::string> hosts_apart(const LogEvidence& evidence, Sign bad, Sign good) {
  const Sighting *faulty = evidence.find(bad), *sound = evidence.find(good);
  if (faulty == nullptr || sound == nullptr || std::ranges::includes(faulty->hosts, sound->hosts)) return {};
  return {faulty->hosts.begin(), faulty->hosts.end()};
}

Suspect seen_in(const LogEvidence& evidence, Sign sign, Suspect suspect) {
  suspect.seen = true;
  suspect.quote = evidence.find(sign)->first;
  return suspect;
}

std::optional<Suspect> staged_network(const LogEvidence& evidence) {
  const std::size_t staged = count_of(evidence, Sign::net_staged), direct = count_of(evidence, Sign::net_direct);
  const bool refused = evidence.find(Sign::gdr_refused) != nullptr;
  // A torn line, or a port that is refused and never used, proves nothing.
  if (staged * 10 <= direct && !(refused && direct == 0)) return std::nullopt;
  Suspect suspect = seen_in(evidence, refused ? Sign::gdr_refused : Sign::net_staged,
                            {.kind = CauseKind::gdr_off, .env = {"NCCL_NET_GDR_LEVEL=LOC"}});
  suspect.hosts = hosts_apart(evidence, Sign::net_staged, Sign::net_direct);
  suspect.description = "GPUDirect RDMA is off";
  if (refused) {
    suspect.description += ": no peer-memory module or DMA-BUF";
  } else if (direct > 0 && suspect.hosts.empty()) {
    suspect.description += fmt::format(" on {} of {} connections", staged, staged + direct);
    suspect.cure = "those join a GPU to a distant NIC: use all the node's GPUs, or try NCCL_NET_GDR_LEVEL=PHB";
  }
  return suspect;
}

void add_network_faults(const LogEvidence& evidence, const Communicator& communicator, std::vector<Suspect>& seen) {
  if (communicator.node_count() == 1 || communicator.library.over_sockets) return;
  if (evidence.find(Sign::sockets) != nullptr) {
    seen.push_back(seen_in(evidence, Sign::sockets, {.kind = CauseKind::sockets, .env = {"NCCL_NET=Socket"}}));
    seen.back().description = facts_of(CauseKind::sockets).title;
    seen.back().hosts = hosts_apart(evidence, Sign::sockets, Sign::rdma);
    return;
  }
  if (const auto staged = staged_network(evidence); staged && communicator.situation.gdr) seen.push_back(*staged);
  const int working = working_ports(*communicator.types[0]->machine);
  if (evidence.ports && *evidence.ports < working && !communicator.spans_hosts) {
    seen.push_back(seen_in(evidence, Sign::ports,
                           {CauseKind::fewer_nics,
                            fmt::format("only {} of {} NICs in use", *evidence.ports, working),
                            {fmt::format("nic.count={}", *evidence.ports)}}));
    if (evidence.most_ports > evidence.ports) seen.back().hosts = {seen.back().quote->host};
  }
}

}  // namespace

std::vector<Suspect> seen_faults(const LogEvidence& evidence, const Communicator& communicator,
                                 const CollectiveResult& largest, const std::vector<Suspect>& taken_out) {
  using enum CauseKind;
  std::vector<Suspect> by_line;
  add_network_faults(evidence, communicator, by_line);
  if (evidence.find(Sign::shm) != nullptr && !communicator.staged) {
    by_line.push_back(seen_in(
        evidence, Sign::shm, {p2p_off, "P2P is off: transfers are staged in host memory", {}, {"NCCL_P2P_DISABLE=1"}}));
    by_line.back().hosts = hosts_apart(evidence, Sign::shm, Sign::p2p);
  }
  if (evidence.find(Sign::nvls_missing) != nullptr && is_nvls(largest.choice.algorithm)) {
    by_line.push_back(seen_in(evidence, Sign::nvls_missing,
                              {nvls_off, std::string(facts_of(nvls_off).title), {}, {"NCCL_NVLS_ENABLE=0"}}));
    by_line.back().hosts = hosts_apart(evidence, Sign::nvls_missing, Sign::nvls_available);
  }
  // The library's count may differ from ours, but not by half.
  if (const int expected = communicator.channels.collective; evidence.channels && *evidence.channels * 2 < expected) {
    by_line.push_back(seen_in(evidence, Sign::channels,
                              {few_channels,
                               fmt::format("only {} of {} channels", *evidence.channels, expected),
                               {},
                               {fmt::format("NCCL_MAX_NCHANNELS={}", *evidence.channels)}}));
  }

  // A variable is the cause of what the lines show, and lines say more than a dump.
  std::vector<Suspect> seen;
  for (Suspect suspect : taken_out) {
    const bool is_contradicted = suspect.setting.empty() && evidence.find(Sign::net_direct) != nullptr;
    if (is_contradicted || (suspect.setting.empty() && std::ranges::count(by_line, suspect.kind, &Suspect::kind) > 0))
      continue;
    if (const auto line = evidence.env.find(suspect.setting); line != evidence.env.end()) suspect.quote = line->second;
    std::erase_if(by_line, [&](const Suspect& other) { return other.kind == suspect.kind; });
    seen.push_back(std::move(suspect));
  }
  seen.insert(seen.end(), by_line.begin(), by_line.end());
  return seen;
}

void apply_evidence(const LogEvidence& evidence, const std::vector<Suspect>& seen, const Communicator& communicator,
                    std::vector<SuspectLadder>& ladders) {
  using enum CauseKind;
  const auto has = [&](Sign sign) { return evidence.find(sign) != nullptr; };
  const auto is_settled = [&](CauseKind kind) {
    return std::ranges::count(seen, kind, &Suspect::kind) > 0 ||
           (kind == sockets && (has(Sign::rdma) || has(Sign::net_direct))) ||
           (kind == gdr_off && has(Sign::net_direct)) || (kind == p2p_off && has(Sign::p2p)) ||
           (kind == nvls_off && has(Sign::nvls_available)) || (kind == fewer_nics && evidence.ports) ||
           (kind == few_channels && evidence.channels >= communicator.channels.collective);
  };
  std::erase_if(ladders, [&](const SuspectLadder& ladder) { return is_settled(ladder[0].kind); });
  for (const Suspect& suspect : seen)
    ladders.push_back(suspect.kind == sockets ? socket_rates(suspect) : SuspectLadder{suspect});
}

std::vector<std::string> evidence_notes(const LogEvidence& evidence, const Communicator& communicator, bool is_slow) {
  std::vector<std::string> used, notes;
  const std::size_t staged = count_of(evidence, Sign::net_staged), direct = count_of(evidence, Sign::net_direct);
  if (communicator.node_count() > 1) {
    if (const Sighting* rdma = evidence.find(Sign::rdma))
      used.push_back("the" + std::string(text_after(rdma->first.text, "Using")));
    if (evidence.find(Sign::sockets) != nullptr) used.emplace_back("TCP sockets");
    if (evidence.ports) used.push_back(counted(*evidence.ports, "port"));
    if (staged + direct > 0)
      used.push_back(fmt::format("GPUDirect RDMA on {} of {}", direct, counted(staged + direct, "connection")));
  }
  if (evidence.find(Sign::p2p) != nullptr) used.emplace_back("P2P");
  if (evidence.find(Sign::shm) != nullptr) used.emplace_back("host memory between GPUs");
  if (evidence.channels) used.push_back(counted(*evidence.channels, "channel"));
  if (!evidence.algorithms.empty()) {
    const auto& [size, algorithm] = *evidence.algorithms.rbegin();
    used.push_back(fmt::format("{} at {}", algorithm, to_string(bytes(size))));
  }
  if (!used.empty()) notes.push_back("By its debug lines it used " + join(used, ", ") + ".");
  if (!is_slow) return notes;
  if (const int working = working_ports(*communicator.types[0]->machine);
      communicator.node_count() > 1 && evidence.ports > working) {
    notes.push_back(
        fmt::format("The library saw {} ports where the topology has {}; leave front-end ports out with NCCL_IB_HCA.",
                    *evidence.ports, working));
  }
  for (const Sign sign : {Sign::iommu, Sign::numa_balancing}) {
    if (const Sighting* advice = evidence.find(sign))
      notes.push_back(fmt::format("The library warns, as it may in sound runs too: {} ({})", advice->first.text,
                                  advice->first.place.text()));
  }
  return notes;
}

// The first word with a digit names the product, as in "NVIDIA A100-SXM4-40GB" or "AMD Instinct MI250X/MI250".
bool is_another_gpu(const std::string& logged, const std::string& product) {
  if (contains(product, "series")) return false;
  const std::vector<std::string> known = split(lower(product), " ,-");
  for (const std::string& word : split(lower(logged), " -/_")) {
    if (word.find_first_of("0123456789") == std::string::npos || word.starts_with("gfx") || word.starts_with("0x"))
      continue;
    return std::ranges::count(known, word) == 0 || (contains(lower(logged), "pcie") && contains(product, "SXM"));
  }
  return false;
}

}  // namespace ringcast
