// An algorithm, described once: phases that follow each other, each one of a few shapes of pipelined streams. A shape
// can be folded into a few streams (stream.h) or expanded into every chunk (chunks.h).
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "sim/collective/library/node_type.h"
#include "sim/device/collective_model.h"

namespace ringcast {

// The steps in a connection's buffer.
inline constexpr int kBufferSteps = 8;

// A range of bytes in a rank's buffer.
struct Span {
  std::int64_t offset = 0;
  std::int64_t length = 0;

  // Piece `index` of `count`; the pieces tile the span.
  Span piece(std::int64_t index, std::int64_t count) const {
    const auto cut = [&](std::int64_t i) { return length / count * i + std::min(i, length % count); };
    return {offset + cut(index), cut(index + 1) - cut(index)};
  }
};

// Each rank works in `data`, laid out as for an in-place call. All-to-all and sendrecv deliver into `output`.
enum class Buffer { data, output, scratch, inbox };

// From one rank to another. Ranks past the communicator's size are the GPU switches of its nodes.
struct Hop {
  int from = 0;
  int to = 0;
  std::optional<Ports> ports;  // between nodes; by default each side's nearest
  bool reduces = false;        // the receiver adds what arrives to its own
  Buffer read = Buffer::data;
  Buffer written = Buffer::data;
};

// The channels that take one route: every `stride`-th from `first`, of `total` that share the data equally.
struct ChannelSet {
  int first = 0;
  int stride = 1;
  int total = 1;

  int count() const { return (total - first + stride - 1) / stride; }
  int channel(int index) const { return first + index * stride; }
  ChannelSet only(int index) const { return {channel(index), total, total}; }
};

// Blocks go round a ring, every rank sending at every step. With `scatters`, each block is reduced on its way to its
// owner; with `gathers`, it then goes from its owner to all.
struct Rotation {
  struct Ring {
    std::vector<Hop> hops;    // hop i leads to the sender of hop i + 1
    std::vector<int> blocks;  // the block that the sender of hop i owns
    Span data;
    ChannelSet channels;
    std::optional<int> parts;  // the blocks in `data`, if the ring moves only some of them

    int block_count() const { return parts.value_or(hops.size()); }
  };
  std::vector<Ring> rings;
  bool scatters = false;
  bool gathers = false;
  int slices = 1;            // parts of a chunk that are signalled apart
  int slots = kBufferSteps;  // slices that a receiver can hold
};

// Chunks stream along hops. A hop forwards a chunk once every earlier hop into its sender has delivered it.
struct Pipeline {
  struct Flow {
    std::vector<Hop> hops;
    Span data;
    ChannelSet channels;
  };
  std::vector<Flow> flows;
  int slots = kBufferSteps;  // chunks that a receiver can hold
  int flows_per_channel = 1;
  bool forks = false;  // its blocks split their threads between two directions
};

// Ranks send blocks straight to each other, all at once.
struct Exchange {
  enum class Block { of_sender, of_receiver, whole };
  struct Message {
    int from = 0;
    int to = 0;
    Bytes size;
  };
  std::optional<std::vector<Message>> messages;  // by default, one block from every rank to every other
  Span data;
  Block read = Block::of_sender;
  Block written = Block::of_sender;
  bool reduces = false;
  bool to_output = false;  // into a second buffer
  int channels = 1;
  int channels_per_peer = 1;
  Bytes network_chunk;
};

// The general shape. In each round, ranks send spans of their buffers to others. A send takes what its rank held when
// the round began, and a rank begins the next round once its sends have left and all that it receives has arrived.
struct Rounds {
  struct Send {
    int from = 0;
    int to = 0;
    Span span;
    bool reduces = false;
    int count = 1;  // of such spans, each `stride` bytes after the one before, round the end of `data`
    std::int64_t stride = 0;
  };
  std::vector<std::vector<Send>> rounds;
  Span data;
  int channels = 1;  // each takes its piece of every span
};

// Every rank works on its own memory.
struct LocalWork {
  Bytes size;
  int channels = 1;
  bool reduces = false;
};

struct Phase {
  std::string name;
  Protocol protocol = Protocol::simple;
  Bytes chunk;  // the most that one channel moves in one step
  std::variant<Rotation, Pipeline, Exchange, Rounds, LocalWork> shape;
};

using Schedule = std::vector<Phase>;

}  // namespace ringcast
