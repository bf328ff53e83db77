// How far the real times of many settings are likely to be from their predictions, given the measured ones: a Gaussian
// process on the logarithm of that ratio. Two settings err alike as far as they rest on the same parameters of the
// model, and as far as they share a size, an algorithm and a protocol.
#pragma once

#include "sim/predict/collective_trust.h"

namespace ringcast {

struct Belief {
  Collective collective = Collective::all_reduce;
  Bytes size;
  Choice choice;
  Duration predicted;
  ChoiceDoubt doubt;
  bool is_unusual = false;  // the library picks another algorithm at this size

  // Kept by Beliefs.
  std::vector<double> weights;  // on each observation so far
  double shift = 0;
  std::optional<Duration> measured;
  double noise = 0;       // the standard deviation of that
  bool observed = false;  // measured, or planned to be

  Duration time() const { return measured.value_or(predicted * std::exp(shift)); }
};

class Beliefs {
 public:
  void update(Belief& belief) const;
  // Without a time it is only planned: it narrows the doubts as a measurement would, and moves no time.
  // `scatter` is the standard error that its repeats show.
  void observe(Belief belief, std::optional<Duration> time, double scatter = 0);

  // The standard deviation of the logarithm of the ratio of their times. Both must be up to date.
  static double doubt_between(const Belief& a, const Belief& b);

 private:
  struct Observation {
    Belief belief;
    double deviation = 0;  // that was left in it, with a measurement's noise
    double surprise = 0;   // in those
  };
  std::vector<Observation> observations_;
};

}  // namespace ringcast
