// The library's choice in words, and as JSON.
#pragma once

#include "sim/predict/choice_flip.h"

namespace ringcast {

// "ring, simple, 56 channels"
std::string to_string(const Choice& choice);
// Why it was made. `library` is RCCL or NCCL.
std::string reason_text(const Choice& choice, const std::string& library);
// Why `time` points the wrong way, and what it is with the choice held. A step has no single `choice`.
std::string flip_text(const Flip& flip, Duration time, const Choice* choice);

Json choice_json(const Choice& choice);
Json flip_json(const Flip& flip, Duration time, const Choice* choice);

}  // namespace ringcast
