#include "sim/collective/timing/msccl.h"

#include <cmath>
#include <map>

#include "sim/collective/timing/proof.h"
#include "sim/core/text.h"
#include "sim/core/xml.h"

namespace ringcast {
namespace {

constexpr int kMostMscclCount = 1 << 20;
constexpr int kMostMscclRanks = 1024;

bool receives(const std::string& type) { return type.starts_with('r') && type != "re"; }
bool sends(const std::string& type) { return type.ends_with('s'); }

// The input of an all-gather, and the output of a reduce-scatter, is the rank's own block of the whole.
Location read_location(const XmlFile& xml, pugi::xml_node step, const std::string& side, const MscclProgram& program,
                       int rank) {
  const std::string buffer = xml_word(step, (side + "buf").c_str());
  if (buffer != "i" && buffer != "o" && buffer != "s") fail_at(xml.place(step), "{}buf must be i, o or s", side);
  const bool own_block = (buffer == "i" && program.collective == Collective::all_gather) ||
                         (buffer == "o" && program.collective == Collective::reduce_scatter);
  const auto offset = std::max<std::int64_t>(0, xml.integer(step, (side + "off").c_str(), -1, kMostMscclCount));
  return {rank,
          buffer == "s"   ? Buffer::scratch
          : buffer == "o" ? program.output
                          : Buffer::data,
          offset + (own_block ? program.chunks / program.ranks * rank : 0)};
}

MscclProgram::Block read_block(const XmlFile& xml, pugi::xml_node node, const MscclProgram& program, int rank) {
  constexpr std::array<std::string_view, 9> types{"s", "r", "rcs", "rrs", "rrc", "rrcs", "cpy", "re", "nop"};
  const auto peer = [&](const char* attribute) {
    const auto value = xml.integer(node, attribute, -1, program.ranks - 1);
    if (value == rank) fail_at(xml.place(node), "a block cannot {} to or from its own GPU", attribute);
    return value < 0 ? std::nullopt : std::optional<int>(value);
  };
  MscclProgram::Block block{rank, static_cast<int>(xml.integer(node, "id", 0, kMostMscclCount)),
                            static_cast<int>(xml.integer(node, "chan", 0, kMostMscclCount)), peer("send"),
                            peer("recv")};
  for (const auto element : node.children("step")) {
    MscclProgram::Step step{xml_word(element, "type"), read_location(xml, element, "src", program, rank),
                            read_location(xml, element, "dst", program, rank),
                            static_cast<int>(xml.integer(element, "cnt", 0, kMostMscclCount))};
    if (std::count(types.begin(), types.end(), step.type) == 0)
      fail_at(xml.place(element), "unknown step type '{}'", step.type);
    if ((sends(step.type) && !block.send) || (receives(step.type) && !block.receive)) {
      fail_at(xml.place(element), "a step of type {} is in a block without that peer", step.type);
    }
    if (const auto other = xml.integer(element, "depid", -1, kMostMscclCount); other >= 0) {
      step.after = {other, xml.integer(element, "deps", 0, kMostMscclCount)};
    }
    block.steps.push_back(std::move(step));
  }
  return block;
}

// A send writes into a fresh part of its peer's inbox, and the matching receive takes it from there.
class MscclExpansion {
 public:
  // Without hop costs the chunks take no time, which is enough to prove them.
  MscclExpansion(const HopCosts* costs, const MscclProgram& program, Bytes size)
      : costs_(costs), program_(program), unit_(static_cast<std::int64_t>(size.value) / program.chunks) {}

  Chunks expand() {
    for (const auto& block : program_.blocks) add_block(block);
    for (auto& [key, connection] : connections_) {
      const auto& [from, to, channel] = key;
      if (connection.sends.size() != connection.receives.size()) {
        fail_at({program_.file}, "on channel {}, gpu {} sends {} times to gpu {}, which receives {} times", channel,
                from, connection.sends.size(), to, connection.receives.size());
      }
      for (std::size_t i = 0; i < connection.sends.size(); ++i) {
        chunks_.transfers[connection.sends[i]].target = connection.receives[i].second;
        chunks_.after_arrived(connection.receives[i].first, connection.sends[i]);
      }
    }
    for (const auto& [transfer, step] : dependencies_) {
      const auto& [rank, block, index] = step;
      if (!ends_.contains(step))
        fail_at({program_.file}, "gpu {} waits for step {} of block {}, which does not exist", rank, index, block);
      chunks_.after_sent(transfer, ends_[step]);
    }
    return std::move(chunks_);
  }

 private:
  using Key = std::tuple<int, int, int>;
  struct Connection {
    std::vector<int> sends;
    std::vector<std::pair<int, Location>> receives;
  };

  void add_block(const MscclProgram::Block& block) {
    std::optional<int> send, copy, add, last;
    if (costs_ != nullptr) {
      Route local;
      costs_->route({block.rank, block.rank}, {program_.protocol, Primitive::Kind::sum}, local);
      local.latency = {};
      add = chunks_.add(local, {block.rank, block.channel});
      local.channel_rate =
          local.channel_rate * (costs_->of(block.rank).store_channel_rate / costs_->of(block.rank).reduce_channel_rate);
      copy = chunks_.add(local, {block.rank, block.channel});
      if (block.send) send = chunks_.add(Route{}, {block.rank, block.channel, block.send});
      if (send)
        costs_->route({block.rank, *block.send}, {program_.protocol}, chunks_.routes[*send],
                      {block.channel, 1, block.channel + 1});
    }
    for (std::size_t index = 0; index < block.steps.size(); ++index) {
      const MscclProgram::Step& step = block.steps[index];
      const std::int64_t length = step.count * unit_;
      const auto then = [&](std::optional<int> route, Location source, Location target, std::int64_t moved,
                            bool reduces) {
        const int added = chunks_.add({route, bytes(length), source, target, moved, reduces});
        if (last) chunks_.after_sent(added, *last);
        last = added;
      };
      Location data{block.rank, step.source.buffer, step.source.offset * unit_};
      const Location target{block.rank, step.target.buffer, step.target.offset * unit_};
      then({}, {}, {}, 0, false);
      if (step.after) dependencies_.emplace_back(*last, Key{block.rank, step.after->first, step.after->second});
      if (receives(step.type)) {
        const Location inbox = chunks_.fresh_inbox(block.rank, length);
        connections_[{*block.receive, block.rank, block.channel}].receives.emplace_back(*last, inbox);
        if (step.type.starts_with("rr")) then({}, data, inbox, length, true);
        data = inbox;
      }
      // A step that sends stores on the way, in no time of its own.
      if (step.type == "re") then(add, data, target, length, true);
      if (step.type == "r" || contains(step.type, "c"))
        then(sends(step.type) ? std::nullopt : copy, data, target, length, false);
      if (sends(step.type)) {
        then(send, data, {}, length, false);
        connections_[{block.rank, *block.send, block.channel}].sends.push_back(*last);
      }
      ends_[{block.rank, block.id, index}] = *last;
    }
  }

  const HopCosts* costs_;
  const MscclProgram& program_;
  std::int64_t unit_;
  Chunks chunks_;
  std::map<Key, Connection> connections_;
  std::map<Key, int> ends_;
  std::vector<std::pair<int, Key>> dependencies_;
};

}  // namespace

MscclProgram read_msccl(const std::string& path) {
  const XmlFile xml(path, "algo");
  const auto root = xml.root();
  if (std::string_view(root.name()) != "algo")
    fail_at({path}, "starts with <{}>; an MSCCL program starts with <algo>", root.name());
  MscclProgram program{path};
  at_place(xml.place(root), [&] {
    program.collective = parse_collective(xml_word(root, "coll"));
    program.protocol = static_cast<Protocol>(choose(xml_word(root, "proto"), "protocol", kProtocolNames));
  });
  program.ranks = xml.integer(root, "ngpus", 2, kMostMscclRanks);
  program.channels = xml.integer(root, "nchannels", 1, kMostMscclCount);
  program.chunks = xml.integer(root, "nchunksperloop", 1, kMostMscclCount);
  program.output =
      root.attribute("inplace").as_bool() && !root.attribute("outofplace").as_bool() ? Buffer::data : Buffer::output;
  program.smallest = bytes(xml.find_integer(root, "minbytes", 0, INT64_MAX).value_or(0));
  program.largest = bytes(xml.find_integer(root, "maxbytes", 0, INT64_MAX).value_or(0));
  if (program.largest.value == 0) program.largest = kLargestSize;
  for (const auto gpu : root.children("gpu")) {
    const int rank = xml.integer(gpu, "id", 0, program.ranks - 1);
    for (const auto block : gpu.children("tb")) program.blocks.push_back(read_block(xml, block, program, rank));
  }

  const Call call{program.collective, bytes(static_cast<double>(program.chunks) * program.ranks)};
  const Chunks chunks = MscclExpansion(nullptr, program, call.size).expand();
  if (const auto flaw = find_flaw(chunks, call, program.ranks, program.output, 0)) {
    fail_at({path}, "is not a correct {}: {}", name_of(program.collective), *flaw);
  }
  return program;
}

bool takes(const MscclProgram& program, const Call& call, int ranks) {
  return program.collective == call.collective && program.ranks == ranks && call.size.value > 0 &&
         call.size >= program.smallest && call.size <= program.largest &&
         std::fmod(call.size / size_of(call.type), program.chunks) == 0;
}

Chunks expand(const HopCosts& costs, const MscclProgram& program, Bytes size) {
  return MscclExpansion(&costs, program, size).expand();
}

}  // namespace ringcast
