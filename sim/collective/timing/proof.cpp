#include "sim/collective/timing/proof.h"

#include <map>
#include <numeric>
#include <random>

namespace ringcast {
namespace {

// The byte at offset x is the sum of these ranks' input bytes at x + shift. With no ranks it was never written.
struct Symbol {
  std::vector<int> ranks;
  std::int64_t shift = 0;

  bool operator==(const Symbol&) const = default;
};

constexpr int kMismatched = -1;  // stands among the ranks of a sum of bytes from different offsets

class SymbolicMemory {
 public:
  // The runs of equal symbols in a range, cut so that none reaches outside it.
  auto runs(const Location& at, std::int64_t length) {
    auto& buffer = buffers_.try_emplace({at.rank, at.buffer}, Runs{{0, Symbol{}}}).first->second;
    const auto cut = [&](std::int64_t offset) {
      return buffer.emplace(offset, std::prev(buffer.upper_bound(offset))->second).first;
    };
    const auto first = cut(at.offset);
    return std::pair(first, cut(at.offset + length));
  }

  void write(const Location& at, std::int64_t length, const Symbol& symbol, bool adds) {
    for (auto [run, end] = runs(at, length); run != end; ++run) {
      Symbol& held = run->second;
      if (!adds || held.ranks.empty()) {
        held = symbol;
        continue;
      }
      std::copy(symbol.ranks.begin(), symbol.ranks.end(), std::back_inserter(held.ranks));
      if (held.shift != symbol.shift || symbol.ranks.empty()) held.ranks.push_back(kMismatched);
      std::sort(held.ranks.begin(), held.ranks.end());
    }
  }

  void execute(const Transfer& transfer) {
    if (transfer.length == 0) return;
    const auto [first, end] = runs(transfer.source, transfer.length);
    const std::vector<std::pair<std::int64_t, Symbol>> read(first, std::next(end));
    const std::int64_t moved = transfer.target.offset - transfer.source.offset;
    for (std::size_t i = 0; i + 1 < read.size(); ++i) {
      write({transfer.target.rank, transfer.target.buffer, read[i].first + moved}, read[i + 1].first - read[i].first,
            {read[i].second.ranks, read[i].second.shift - moved}, transfer.reduces);
    }
  }

 private:
  using Runs = std::map<std::int64_t, Symbol>;
  std::map<std::pair<int, Buffer>, Runs> buffers_;
};

// What `rank` must hold in block `block` of its result; nothing if that block is not part of it.
std::optional<Symbol> expected_symbol(const Call& call, int ranks, int rank, int block, Span all) {
  using enum Collective;
  std::vector<int> everyone(ranks);
  std::iota(everyone.begin(), everyone.end(), 0);
  const auto only_if = [](bool wanted, Symbol symbol) {
    return wanted ? std::optional(std::move(symbol)) : std::nullopt;
  };
  switch (call.collective) {
    case all_reduce:
      return Symbol{everyone};
    case all_gather:
      return Symbol{{block}};
    case reduce_scatter:
      return only_if(block == rank, {everyone});
    case alltoall:
      return Symbol{{block}, all.piece(rank, ranks).offset - all.piece(block, ranks).offset};
    case broadcast:
      return Symbol{{call.root}};
    case reduce:
      return only_if(rank == call.root, {everyone});
    case gather:
      return only_if(rank == call.root, {{block}});
    case scatter:
      return only_if(block == rank, {{call.root}});
    case sendrecv:
      break;
  }
  return Symbol{{(rank + ranks - 1) % ranks}};
}

bool execute_all(const Chunks& chunks, SymbolicMemory& memory, unsigned seed) {
  std::vector<int> waiting(chunks.transfers.size()), ready;
  std::vector<std::vector<int>> followers(waiting.size());
  for (const Wait& wait : chunks.waits) {
    ++waiting[wait.transfer];
    followers[wait.on].push_back(wait.transfer);
  }
  for (std::size_t i = 0; i < waiting.size(); ++i) {
    if (waiting[i] == 0) ready.push_back(i);
  }
  std::minstd_rand random(seed + 1);
  std::size_t done = 0;
  for (; !ready.empty(); ++done) {
    // Odd seeds let one chain run far ahead of the rest; even seeds interleave them.
    if (seed % 2 == 0 || random() % 64 == 0) std::swap(ready.back(), ready[random() % ready.size()]);
    const int next = ready.back();
    ready.pop_back();
    memory.execute(chunks.transfers[next]);
    for (const int follower : followers[next]) {
      if (--waiting[follower] == 0) ready.push_back(follower);
    }
  }
  return done == waiting.size();
}

}  // namespace

Buffer output_of(Collective collective) {
  return collective == Collective::alltoall || collective == Collective::sendrecv ? Buffer::output : Buffer::data;
}

std::optional<std::string> find_flaw(const Chunks& chunks, const Call& call, int ranks, Buffer output, unsigned seed) {
  const Span all{0, static_cast<std::int64_t>(call.size.value)};
  const bool starts_with_one_block = call.collective == Collective::all_gather || call.collective == Collective::gather;
  SymbolicMemory memory;
  for (int rank = 0; rank < ranks; ++rank) {
    const Span input = starts_with_one_block ? all.piece(rank, ranks) : all;
    memory.write({rank, Buffer::data, input.offset}, input.length, {{rank}}, false);
  }
  if (!execute_all(chunks, memory, seed)) return "its steps wait for each other in a cycle";
  for (int rank = 0; rank < ranks; ++rank) {
    for (int block = 0; block < ranks; ++block) {
      const Span part = all.piece(block, ranks);
      const auto expected = expected_symbol(call, ranks, rank, block, all);
      for (auto [run, end] = memory.runs({rank, output, part.offset}, part.length); expected && run != end; ++run) {
        if (run->second != *expected) return fmt::format("rank {} ends with wrong data in block {}", rank, block);
      }
    }
  }
  return std::nullopt;
}

}  // namespace ringcast
