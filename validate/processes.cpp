#include "processes.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <numeric>

#include "outcome.h"

#ifdef RINGCAST_MPI
#include <mpi.h>
#endif

namespace ringcast::measure {
namespace {

constexpr char kFine = '+';
constexpr char kProblem = '!';

// How many of us the launcher says that it started; 0 if none says.
int announced_processes() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const char* size = std::getenv(name)) return std::atoi(size);
  }
  return 0;
}

// Whether a launcher started several of us. A lone process leaves MPI alone, as some builds of it need a launcher.
bool launched_with_others() {
  if (announced_processes() > 0) return announced_processes() > 1;
  return std::getenv("PMIX_RANK") != nullptr || std::getenv("PMI_RANK") != nullptr;
}

// Every process picks the same problem: a failure if there is one, and otherwise the first.
std::vector<std::string> unless_problem(std::vector<std::string> heard) {
  std::string gravest;
  for (auto& message : heard) {
    const bool problem = message[0] == kProblem;
    message.erase(0, 1);
    if (problem && (gravest.empty() || Outcome{message}.is("failed"))) gravest = message;
  }
  if (!gravest.empty()) throw Processes::SharedProblem{gravest};
  return heard;
}

}  // namespace

#ifdef RINGCAST_MPI
// MPI's default error handler ends the job, so its calls never return an error.
bool Processes::have_mpi() { return true; }

Processes::~Processes() {
  if (uses_mpi_) MPI_Finalize();
}

std::vector<std::string> Processes::all_gather(const std::string& said) const {
  if (!uses_mpi_) return {said};
  const int length = static_cast<int>(said.size());
  std::vector<int> lengths(size_);
  MPI_Allgather(&length, 1, MPI_INT, lengths.data(), 1, MPI_INT, MPI_COMM_WORLD);
  std::vector<int> starts(size_ + 1);
  std::partial_sum(lengths.begin(), lengths.end(), starts.begin() + 1);
  std::string all(starts.back(), '\0');
  MPI_Allgatherv(said.data(), length, MPI_CHAR, all.data(), lengths.data(), starts.data(), MPI_CHAR, MPI_COMM_WORLD);
  std::vector<std::string> heard(size_);
  for (int rank = 0; rank < size_; ++rank) heard[rank] = all.substr(starts[rank], lengths[rank]);
  return heard;
}
#else
bool Processes::have_mpi() { return false; }
Processes::~Processes() = default;
std::vector<std::string> Processes::all_gather(const std::string& said) const { return {said}; }
#endif

Processes::Processes(bool share_gpu) : share_gpu_(share_gpu), uses_mpi_(launched_with_others()) {
  if (uses_mpi_) {
#ifdef RINGCAST_MPI
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
#endif
    if (size_ == 1 && (announced_processes() > 1 || std::getenv("PMIX_RANK") == nullptr)) {
      throw BadInput(have_mpi() ? "several processes were started, but MPI joins none; is this the launcher of the "
                                  "MPI that the program was built with?"
                                : "several processes were started, but this build has no MPI");
    }
  }
  std::map<std::string, Location> next;
  for (const auto& host : all_gather(share_gpu ? std::to_string(rank_) : host_name())) {
    Location& location = next.try_emplace(host, Location{static_cast<int>(next.size()), 0}).first->second;
    locations_.push_back(location);
    ++location.local_rank;
  }
}

std::vector<std::string> Processes::exchange(const std::string& said) const {
  return unless_problem(all_gather(kFine + said));
}

void Processes::complain(const std::string& problem) const { unless_problem(all_gather(kProblem + problem)); }

double Processes::largest(double value) const {
  for (const auto& said : exchange(std::to_string(value))) value = std::max(value, std::stod(said));
  return std::stod(std::to_string(value));  // rounded as the others heard it
}

std::string host_name() {
  char name[256] = {};
  return gethostname(name, sizeof name - 1) == 0 ? name : "unknown";
}

}  // namespace ringcast::measure
