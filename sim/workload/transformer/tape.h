// Records a unit's work in forward order, as autograd does. The backward pass, what is recomputed and what is kept all
// follow from that one list.
#pragma once

#include "sim/workload/transformer/units.h"

namespace ringcast {

struct TapeEntry {
  enum class Kind { other, product, attention, scores };

  Pieces forward, backward;
  Bytes kept;    // for its own backward pass
  Bytes result;  // of a product or of attention, which recomputation per operation may save
  Kind kind = Kind::other;
};

// Linear layers on one input, as one rank holds them.
struct Linear {
  // Over the tensor group: by columns it needs the whole input, and by rows its results are summed.
  enum class Split { none, columns, rows };

  std::string name;
  std::int64_t rows = 0, in = 0;
  std::vector<std::int64_t> outs;
  Split split = Split::none;
  bool adapted = false;  // LoRA adds to it
  bool wide = false;     // it stays in 16 bits in an 8-bit model
};

class UnitTape {
 public:
  explicit UnitTape(const Transformer& transformer);

  void add(TapeEntry entry) { entries_.push_back(std::move(entry)); }
  void passes(const std::string& name, SmallWork work, double rows, double width);
  void norm(double rows, std::int64_t width, std::int64_t weights = 0);
  void linear(const Linear& linear);
  // Dense parameters, or the experts'.
  void hold(double parameters, bool of_experts = false);
  // Of a forward pass; the backward pass repeats them for the input, and for the weights if they are trained.
  void count_flops(double forward, bool has_frozen_weights);
  void cache(Bytes for_one_sequence) { unit_.cache += for_one_sequence; }
  void make_host_wait() { unit_.host_waits = true; }

  Gemm product(DataType in_type, bool trans_a, bool trans_b, std::int64_t m, std::int64_t n, std::int64_t k) const;
  Bytes bytes_of(double rows, double width) const { return rows * width * size_of(type); }
  // The tensor group's collectives before and after a split layer; none where the layout needs none.
  Pieces gathered(Piece::Runs runs, std::int64_t rows, double width) const;
  Pieces summed(Piece::Runs runs, std::int64_t rows, double width) const;

  ModelUnit finish(const std::string& name, Transformer::Recompute recompute);

  const Transformer& model;
  const Mesh mesh;
  const DataType type;
  const std::int64_t tokens;
  const std::int64_t own_tokens;  // this rank's share under sequence parallelism

 private:
  Pieces tensor_call(const char* name, Collective collective, Piece::Runs runs, Bytes size) const;
  TapeEntry projection(const Linear& linear, std::int64_t out, bool is_first);
  Pieces recomputation(Transformer::Recompute recompute);

  std::vector<TapeEntry> entries_;
  ModelUnit unit_;
};

}  // namespace ringcast
