// Adds one rank group's pieces to a step, or to a body of one, with the host that launches them.
#pragma once

#include <map>

#include "sim/workload/transformer/piece.h"

namespace ringcast {

class RankGroupWriter {
 public:
  // `per_kernel` is what the host takes to launch each.
  RankGroupWriter(Step& step, int rank_group, Duration per_kernel);

  // On the compute queue, after all that `await` was given.
  int run(int task, std::int64_t launches = 1, Duration time = {});
  // On another queue, once the compute queue has come this far.
  int start(const char* queue, int task);
  void await(int operation) { awaited_.push_back(operation); }
  void run(const Pieces& pieces);

  // The host launches nothing more until the compute queue has come this far.
  void make_host_wait();

  // The piece must outlive the writer, which knows it again by its address.
  int task_of(const Piece& piece);
  Communication along(const MeshAxis& axis, Communication call);

 private:
  int add(const char* queue, int task, std::int64_t launches, Duration time);

  Step& step_;
  int rank_group_;
  Duration per_kernel_;
  std::map<const Piece*, int> tasks_;
  std::map<std::string_view, int> queues_;
  std::optional<int> last_;
  std::vector<int> awaited_;
  int host_origin_ = 0;  // the operation at whose end the host last set out
  Duration launching_;   // how long it has been at work since
};

std::int64_t launches_in(const Pieces& pieces);

}  // namespace ringcast
