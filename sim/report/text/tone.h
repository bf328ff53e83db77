// Whether a verdict is good news. An answer that judges nothing is `plain`.
#pragma once

namespace ringcast {

enum class Tone { plain, good, doubtful, bad };

}  // namespace ringcast
