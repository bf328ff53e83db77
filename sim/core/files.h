// Whole files, in and out.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "sim/core/units.h"

namespace ringcast {

inline constexpr Bytes kLargestFile = mib(256);

// The file's bytes, unpacked if it is gzipped. `limit` bounds the unpacked size.
std::string read_bytes(const std::filesystem::path& path, Bytes limit = kLargestFile);

// As read_bytes, for UTF-8 text: drops a byte-order mark and refuses binary and UTF-16 files.
std::string read_text(const std::filesystem::path& path, Bytes limit = kLargestFile);

// The same for bytes that were read from `path`.
void require_text(std::string& text, const std::filesystem::path& path);

// Replaces the file in one step: a failure or a kill leaves the old one whole.
void write_file(const std::filesystem::path& path, std::string_view content);

// Fails if writing `output` would destroy one of `inputs`.
void refuse_to_replace(const std::string& output, const std::vector<std::string>& inputs);

}  // namespace ringcast
