// How the hops of a pipeline slow each other. Hops that share a link compete only while both are at work, and a hop
// deep in a tree starts late and ends late. So each hop's span is estimated from the others', and refined a few times.
// docs/internals/design.md says why SimGrid does not do this.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace ringcast {

// How long a hop takes for its first chunk, for all of them, and for its last. Times here are in seconds.
struct Service {
  double first = 0;
  double all = 0;
  double last = 0;
};

// One hop of one flow.
struct Stage {
  double chunks = 1;
  double alone = 0;  // for all its chunks, with its links to itself
  Service busy;      // beside the others
  double start = 0;
  double end = 0;

  Service by_itself() const { return {alone / chunks, alone, alone / chunks}; }
};

// A stage's use of a link, and how long the link needs for it.
struct StageUse {
  int stage = 0;
  int link = 0;
  double time = 0;
};

// Most links of a large job are used just as some other is: by stages that take as long alone, and start and end alike.
// Each way of being used is solved on one link, for all.
class Contention {
 public:
  // The stages have their spans, and `uses` is in their order. `link_times` is how long each link
  // needs for all its uses.
  Contention(std::span<const Stage> stages, std::span<const StageUse> uses, std::vector<double> link_times);

  bool slows_any() const { return !members_.empty(); }

  // Whether the stages that were alike still start and end within `slack` of each other.
  bool still_holds(std::span<const Stage> stages, double slack) const;

  // Moves each stage's `busy`, by the share `step`, towards what the present spans imply.
  void refine(std::span<Stage> stages, double step) const;

 private:
  // The uses of one link by stages that are at work alike.
  struct AlikeUses : StageUse {
    std::uint64_t print = 0;
    int count = 1;
  };

  std::span<const AlikeUses> alike_on(int link) const;
  Service serve(const AlikeUses& uses, std::span<const Stage> stages) const;

  std::vector<double> link_times_;
  std::vector<AlikeUses> alike_;              // link by link, and by fingerprint
  std::vector<int> first_alike_;              // by link
  std::vector<std::pair<int, int>> members_;  // a stage, and the place in `alike_` that stands for one of its uses
};

}  // namespace ringcast
