// Settles what a scenario leaves open of a layout, and checks that it divides the model, the batch and the ranks.
#include <numeric>

#include "sim/core/text.h"
#include "sim/workload/step.h"
#include "sim/workload/transformer/transformer.h"

namespace ringcast {
namespace {

using Mode = Transformer::Mode;

void divide_ranks(Transformer& model, int ranks) {
  const std::int64_t copy = std::int64_t{model.tp} * model.cp * model.pp;
  if (ranks % copy != 0) {
    fail("tp {}{} x pp {} does not divide the {}", model.tp, model.cp > 1 ? fmt::format(" x cp {}", model.cp) : "",
         model.pp, counted(ranks, "GPU"));
  }
  model.dp = static_cast<int>(ranks / copy);
  if (model.heads % model.tp != 0) fail("tp {} does not divide the {} heads of attention", model.tp, model.heads);
  if (model.kv_heads % model.tp != 0 && model.tp % model.kv_heads != 0)
    fail("tp {} neither divides the {} kv_heads nor is a multiple of them", model.tp, model.kv_heads);
  if (model.cp > 1 && (model.phase == Mode::decode || model.phase == Mode::generate))
    fail("cp is for training and prefill; decoding does not split its one token");
  if (model.cp > 1 && !model.flash) fail("cp needs flash attention");
  if (model.cp > 1 && model.seq % (2 * std::int64_t{model.cp}) != 0)
    fail("cp {} gives each rank two equal parts of a sequence, so {} must divide seq {}", model.cp, 2 * model.cp,
         model.seq);

  const int copies = model.dp * model.cp;
  if (model.sharding == Transformer::Sharding::none) model.shard_ranks = 1;
  if (model.shard_ranks == 0) model.shard_ranks = copies;
  if (copies % model.shard_ranks != 0)
    fail("shard_ranks {} does not divide the {} that hold the same weights", model.shard_ranks,
         counted(copies, "rank"));

  if (!model.has_experts() && model.ep > 1) fail("ep {} needs a model with experts", model.ep);
  if (model.ep == 0)
    model.ep = model.has_experts() && !model.splits_experts() ? static_cast<int>(std::gcd(model.tp, model.experts)) : 1;
  if (ranks / model.pp % model.ep != 0)
    fail("ep {} does not divide the {} of a pipeline stage", model.ep, counted(ranks / model.pp, "GPU"));
  if (model.experts % model.ep != 0) fail("ep {} does not divide the {} experts", model.ep, model.experts);
}

std::int64_t sequences_of_copy(const Transformer& model) {
  return std::max<std::int64_t>(1, model.global_batch / model.dp);
}

// In as few even batches as the framework allows.
std::int64_t prefilled_together(const Transformer& model) {
  const auto most =
      std::clamp<std::int64_t>(model.framework.most_prefill_tokens / model.seq, 1, decoded_together(model));
  return share_of(sequences_of_copy(model), share_of(sequences_of_copy(model), most));
}

// A server's last batch may be short of the others, and counts as a full one.
void divide_batch(Transformer& model, Warnings& warnings) {
  const bool may_be_uneven = model.micro_batch == 0 && (model.phase == Mode::decode || model.phase == Mode::generate);
  if (model.micro_batch == 0) {
    model.micro_batch = model.phase == Mode::decode     ? decoded_together(model)
                        : model.phase == Mode::generate ? prefilled_together(model)
                                                        : 1;
  }
  if (model.global_batch == 0) model.global_batch = model.micro_batch * model.dp;
  if (may_be_uneven && model.global_batch % model.dp != 0)
    fail("the {} data-parallel copies do not divide global_batch {}", model.dp, model.global_batch);
  if (!may_be_uneven && model.global_batch % (model.micro_batch * model.dp) != 0) {
    fail("micro_batch {} x {} data-parallel copies does not divide global_batch {}", model.micro_batch, model.dp,
         model.global_batch);
  }
  if (model.phase == Mode::decode && model.micro_batches() > model.pp * (model.dispatch_overlap ? 2 : 1)) {
    warn(warnings,
         "micro_batch {} decodes the sequences in {} turns, each of which reads all the weights; leave it out to "
         "decode them at once, as a server does",
         model.micro_batch, model.micro_batches());
  }
  if (model.interleave > 1 && model.micro_batches() % model.pp != 0)
    fail("an interleaved pipeline needs pp {} to divide the {} micro-batches", model.pp, model.micro_batches());
  if (static_cast<double>(model.micro_batches()) * model.chunks() > kMostOperations / 4.0)
    fail("{} micro-batches are past the limit of {} operations", model.micro_batches(), kMostOperations);
  if (model.dispatch_overlap && model.dispatches() && model.micro_batches() == 1 && model.phase != Mode::generate)
    warn(warnings, "dispatch_overlap needs a second micro-batch to run beside, so with one it hides nothing");
}

// Where the layers do not divide, the first chunks take one more.
void deal_layers(Transformer& model, Warnings& warnings) {
  const int chunks = model.chunks();
  if (!model.chunk_layers.empty()) {
    const int listed = std::accumulate(model.chunk_layers.begin(), model.chunk_layers.end(), 0);
    if (std::ssize(model.chunk_layers) != chunks || listed != model.layers) {
      fail("chunk_layers has {} in {}; the layout needs {} in pp x interleave = {}", counted(listed, "layer"),
           counted(std::ssize(model.chunk_layers), "chunk"), model.layers, chunks);
    }
    return;
  }
  const int ends = model.framework.ends_count_as_layers && model.vocab > 0 && model.layers % chunks != 0 ? 1 : 0;
  const int dealt = static_cast<int>(model.layers) + 2 * ends;
  if (chunks > dealt)
    fail("pp {} x interleave {} is more than the {}", model.pp, model.interleave, counted(model.layers, "layer"));
  for (int chunk = 0; chunk < chunks; ++chunk)
    model.chunk_layers.push_back(dealt / chunks + (chunk < dealt % chunks ? 1 : 0));
  model.chunk_layers.front() -= ends;
  model.chunk_layers.back() -= ends;
  if (dealt % chunks != 0)
    warn(warnings, "the layers do not divide evenly into the pipeline's chunks; the first take one more");
}

}  // namespace

std::int64_t decoded_together(const Transformer& model) { return share_of(sequences_of_copy(model), model.pp); }

Transformer laid_out(Transformer model, int ranks, Warnings& warnings) {
  if (model.pp == 1) model.interleave = 1;
  if (model.interleave > 1 && model.phase == Mode::generate) fail("a pipeline that generates is not interleaved");
  divide_ranks(model, ranks);
  deal_layers(model, warnings);
  divide_batch(model, warnings);
  return model;
}

Transformer prefill_of(Transformer model) {
  model.phase = Mode::prefill;
  model.of_generation = true;
  return model;
}

// The parts of the batch follow each other round the pipeline, so a token takes as long as one part's way through.
Transformer decoding_of(Transformer model, std::int64_t length) {
  model.phase = Mode::decode;
  model.of_generation = true;
  model.seq = length;
  model.micro_batch = decoded_together(model);
  model.global_batch = model.micro_batch * model.dp;
  if (model.dispatch_overlap && model.dispatches() && model.micro_batch % 2 == 0) model.micro_batch /= 2;
  return model;
}

}  // namespace ringcast
