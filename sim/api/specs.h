// From the public headers' values to the library's own, and from its errors to theirs.
#pragma once

#include <filesystem>

#include "include/ringcast/predict.h"
#include "sim/core/error.h"
#include "sim/core/units.h"
#include "sim/predict/system_options.h"

namespace ringcast {

SystemOptions options_of(const SystemSpec& spec);
std::vector<Bytes> sizes_of(const std::vector<std::uint64_t>& bytes);

template <class Action>
auto with_public_errors(const Action& action) {
  try {
    return action();
  } catch (const InputError& error) {
    throw Error(error.what());
  } catch (const std::filesystem::filesystem_error& error) {
    throw Error(error.what());
  }
}

}  // namespace ringcast
