// What became of a point: a time, or the reason why there is none.
#pragma once

#include <map>
#include <stdexcept>
#include <string>

namespace ringcast::measure {

// The plan, the measurement file or the command line is wrong. Ends the program with status 2.
struct BadInput : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Thrown where a point turns out to have no time. The text is the row's status, and begins with one of these words.
//   skipped  this machine or this launch cannot run it
//   wrong    it ran, and its result did not check
//   failed   a call returned an error, so the GPU's state is unknown
struct NoTime : std::runtime_error {
  using std::runtime_error::runtime_error;
};

[[noreturn]] inline void skip(const std::string& reason) { throw NoTime("skipped: " + reason); }
[[noreturn]] inline void wrong(const std::string& reason) { throw NoTime("wrong: " + reason); }
[[noreturn]] inline void failed(const std::string& reason) { throw NoTime("failed: " + reason); }

struct Outcome {
  std::string status = "ok";
  std::map<std::string, double> figures;  // by column

  bool is(const std::string& word) const { return status.compare(0, word.size(), word) == 0; }
};

}  // namespace ringcast::measure
