// Jobs that run side by side, each over and over, and share the cables between switches. A job gets what the others
// leave of a link, and at least its fair share, which goes by how many ports' worth of flows each puts on it. Each is
// predicted in turn with those shares, until the times agree with them.
#pragma once

#include "sim/predict/collectives.h"
#include "sim/predict/step.h"

namespace ringcast {

// One call or step of a job.
struct JobRun {
  Duration time;
  std::vector<Duration> link_times;  // by link
  Trust trust;
  Warnings warnings;
};
JobRun run_of(const System& system, CollectiveRequest request);
JobRun run_of(StepResult step);

// All jobs' systems have the same cluster, and other ranks of it.
struct Job {
  std::unique_ptr<System> system;
  std::function<JobRun(const System&)> run;
};

struct JobTimes {
  Duration alone;  // with no other job, and no background load
  Duration time;
  Trust trust;
  std::string shared_link;  // the one that the others take most of its time from; empty if they take none
  Warnings warnings;
};

std::vector<JobTimes> predict_side_by_side(std::vector<Job>& jobs);

}  // namespace ringcast
