// What a run's debug lines prove, and what they rule out.
#pragma once

#include "sim/compare/diagnose/causes.h"
#include "sim/measure/collectives/collective_measurements.h"

namespace ringcast {

// The faults that the lines show, on a system that should not have them. `largest` is its prediction at the largest
// size; `taken_out` are the harmful settings, which gain their lines.
std::vector<Suspect> seen_faults(const LogEvidence& evidence, const Communicator& communicator,
                                 const CollectiveResult& largest, const std::vector<Suspect>& taken_out);

// Puts what was seen in place of the guesses of its kind, and drops those that the lines contradict.
void apply_evidence(const LogEvidence& evidence, const std::vector<Suspect>& seen, const Communicator& communicator,
                    std::vector<SuspectLadder>& ladders);

// "By its debug lines it used ...", and for a slow run, the library's own advice.
std::vector<std::string> evidence_notes(const LogEvidence& evidence, const Communicator& communicator, bool is_slow);

// Whether a GPU, as its driver names it, is another product than the model's.
bool is_another_gpu(const std::string& logged, const std::string& product);

}  // namespace ringcast
