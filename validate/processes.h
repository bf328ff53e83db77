// The processes of a run: one, or one for each GPU under mpirun or srun. They talk in a single way, in which each
// says something and all hear everything, so a process that meets an error can never be in the wrong call.
#pragma once

#include <string>
#include <vector>

namespace ringcast::measure {

class Processes {
 public:
  // With `share_gpu`, each process counts as a node of its own.
  explicit Processes(bool share_gpu);
  ~Processes();
  Processes(const Processes&) = delete;
  Processes& operator=(const Processes&) = delete;

  struct Location {
    int node;
    int local_rank;
  };

  static bool have_mpi();
  int rank() const { return rank_; }
  bool leads() const { return rank_ == 0; }
  bool alone() const { return locations_.size() == 1; }
  bool share_gpu() const { return share_gpu_; }
  const std::vector<Location>& locations() const { return locations_; }

  // What each process said, by rank. Throws SharedProblem in every process if one of them called `complain` instead.
  std::vector<std::string> exchange(const std::string& said) const;
  void complain(const std::string& problem) const;
  double largest(double value) const;

  struct SharedProblem {
    std::string text;
  };

 private:
  std::vector<std::string> all_gather(const std::string& said) const;

  int rank_ = 0;
  int size_ = 1;
  bool share_gpu_;
  bool uses_mpi_ = false;
  std::vector<Location> locations_;
};

std::string host_name();

}  // namespace ringcast::measure
