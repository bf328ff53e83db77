// The host runs ahead of the GPU as far as it can. So it needs no operations of its own: each of the GPU's may start
// once the host has had the time to launch all before it.
#include "sim/workload/transformer/writer.h"

namespace ringcast {
namespace {

std::int64_t launches_of(const Piece& piece) { return piece.call ? 1 : std::ssize(piece.kernels); }

}  // namespace

std::int64_t launches_in(const Pieces& pieces) {
  std::int64_t launches = 0;
  for (const Piece& piece : pieces) launches += launches_of(piece);
  return launches;
}

RankGroupWriter::RankGroupWriter(Step& step, int rank_group, Duration per_kernel)
    : step_(step), rank_group_(rank_group), per_kernel_(per_kernel) {
  if (per_kernel == Duration{}) return;
  const int task = step.add(Task{"host", Timed{.kind = Timed::Kind::wait}});
  host_origin_ = step.add(Operation{task, step.queue({rank_group, "host", true})});
}

int RankGroupWriter::add(const char* queue, int task, std::int64_t launches, Duration time) {
  const auto [known, first_use] = queues_.try_emplace(queue);
  if (first_use) known->second = step_.queue({rank_group_, queue});
  const int operation = step_.add(Operation{task, known->second, time});
  if (per_kernel_ > Duration{}) step_.dependencies.push_back({host_origin_, operation, launching_});
  launching_ += per_kernel_ * static_cast<double>(launches);
  return operation;
}

int RankGroupWriter::run(int task, std::int64_t launches, Duration time) {
  last_ = add("compute", task, launches, time);
  for (const int before : std::exchange(awaited_, {})) step_.dependencies.push_back({before, *last_});
  return *last_;
}

int RankGroupWriter::start(const char* queue, int task) {
  const int operation = add(queue, task, 1, {});
  if (last_) step_.dependencies.push_back({*last_, operation});
  for (const int before : awaited_) step_.dependencies.push_back({before, operation});
  return operation;
}

void RankGroupWriter::make_host_wait() {
  if (!last_) return;
  host_origin_ = *last_;
  launching_ = {};
}

Communication RankGroupWriter::along(const MeshAxis& axis, Communication call) {
  const std::vector<int>& ranks = step_.rank_groups[rank_group_];
  call.grouping = step_.grouping(strided_groups(ranks[0], static_cast<int>(ranks.size()), axis.size, axis.stride));
  return call;
}

int RankGroupWriter::task_of(const Piece& piece) {
  return step_.task_for(tasks_, &piece, [&] {
    return piece.call ? Task{piece.name, along(piece.axis, *piece.call)} : Task{piece.name, Compute{piece.kernels}};
  });
}

void RankGroupWriter::run(const Pieces& pieces) {
  std::vector<int> beside_next, beside_layer;
  for (const Piece& piece : pieces) {
    if (piece.runs == Piece::Runs::in_turn) {
      run(task_of(piece), launches_of(piece));
      append(awaited_, std::exchange(beside_next, {}));
    } else {
      (piece.runs == Piece::Runs::beside_next ? beside_next : beside_layer)
          .push_back(start(piece.axis.name, task_of(piece)));
    }
  }
  append(awaited_, beside_layer);
}

}  // namespace ringcast
