// Runs ringcast-measure, which is a program of its own so that the simulator builds without ROCm or CUDA.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "sim/measure/validation_file.h"

namespace ringcast {

// Ends the program with status 3.
struct NoGpu : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// "run.csv" and ".topology.xml" give "run.topology.xml".
std::string file_beside(const std::string& measurements, const std::string& ending);

class Measurer {
 public:
  // An empty `program` is looked for beside ringcast, then on the PATH. `launcher` is a shell command that starts a
  // process for each GPU; without one, mpirun does so on this node for the points that need it.
  // Asks the program what the machine is, and has the library dump its topology beside `output`.
  Measurer(const std::string& program, std::string launcher, std::string output);

  const MachineNotes& machine() const { return machine_; }

  // Goes on with an unfinished `output`. A finished one is set aside, since the machine may have changed.
  void measure(const std::vector<ValidationPoint>& points, Warnings& warnings) const;

 private:
  void run_until_done(const std::string& launcher, const std::vector<ValidationPoint>& points,
                      Warnings& warnings) const;
  std::string local_launcher(const std::vector<ValidationPoint>& points, Warnings& warnings) const;

  std::string program_;
  std::string launcher_;
  std::string output_;
  MachineNotes machine_;
};

}  // namespace ringcast
