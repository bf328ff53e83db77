// How the hops of a pipeline slow each other. Hops that share a link compete only while both are at work, and a hop
// deep in a tree starts late and ends late. So each hop's span is estimated from the others', and refined a few times.
#pragma once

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

class Contention {
 public:
  // `link_times` is how long each link needs for all its uses.
  Contention(std::span<const Stage> stages, std::span<const StageUse> uses, std::vector<double> link_times);

  bool slows_any() const { return !uses_.empty(); }

  // Moves each stage's `busy`, by the share `step`, towards what the present spans imply.
  void refine(std::span<Stage> stages, double step) const;

 private:
  std::vector<double> link_times_;
  std::vector<StageUse> uses_;  // link by link, of each link that could make one of its stages slower than it is alone
};

}  // namespace ringcast
