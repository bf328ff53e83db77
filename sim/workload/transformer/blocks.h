// The blocks that a layer is made of. Each adds its work to the tape.
#pragma once

#include "sim/workload/transformer/tape.h"

namespace ringcast {

void add_attention(UnitTape& tape, bool slides);
void add_mlp(UnitTape& tape, const std::string& name, std::int64_t width);
void add_experts(UnitTape& tape);

}  // namespace ringcast
