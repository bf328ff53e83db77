// The smallest part of a transformer's step: some kernels, or one collective along an axis of the mesh.
#pragma once

#include "sim/workload/step.h"
#include "sim/workload/transformer/mesh.h"

namespace ringcast {

struct Piece {
  enum class Runs { in_turn, beside_next, beside_layer };

  std::string name;
  std::vector<Kernel> kernels;
  std::optional<Communication> call;  // without its grouping
  MeshAxis axis;
  Runs runs = Runs::in_turn;
};

using Pieces = std::vector<Piece>;

inline Piece call_piece(std::string name, const MeshAxis& axis, Communication call, Piece::Runs runs = {}) {
  return {std::move(name), {}, std::move(call), axis, runs};
}

template <class Item>
void append(std::vector<Item>& list, const std::vector<Item>& more) {
  list.insert(list.end(), more.begin(), more.end());
}

}  // namespace ringcast
