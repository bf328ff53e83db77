// MSCCL programs: for each GPU, thread blocks that run steps in order. They replay chunk by chunk.
#pragma once

#include <string>
#include <vector>

#include "sim/collective/algorithms/call.h"
#include "sim/collective/timing/chunks.h"

namespace ringcast {

struct MscclProgram {
  struct Step {
    std::string type;         // s, r, rcs, rrs, rrc, rrcs, cpy, re or nop
    Location source, target;  // offsets count chunks
    int count = 0;
    std::optional<std::pair<int, int>> after;  // a block of the same GPU, and its step
  };
  struct Block {
    int rank = 0;
    int id = 0;
    int channel = 0;
    std::optional<int> send, receive;
    std::vector<Step> steps;
  };

  std::string file;
  Collective collective = Collective::all_reduce;
  Protocol protocol = Protocol::simple;
  int ranks = 0;
  int channels = 0;
  int chunks = 0;  // in the whole buffer
  Buffer output = Buffer::data;
  Bytes smallest, largest;
  std::vector<Block> blocks;
};

// Refuses a program that deadlocks or that computes a wrong result.
MscclProgram read_msccl(const std::string& path);

// Whether the library would run the program for this call.
bool takes(const MscclProgram& program, const Call& call, int ranks);

Chunks expand(const HopCosts& costs, const MscclProgram& program, Bytes size);

}  // namespace ringcast
