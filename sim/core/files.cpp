#include "sim/core/files.h"

#include <unistd.h>
#include <zlib.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "sim/core/error.h"
#include "sim/core/interruption.h"

namespace ringcast {

std::string read_bytes(const std::filesystem::path& path, Bytes limit) {
  const Place place{path.string()};
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) fail_at(place, "is a folder, not a file");
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rb"), gzclose);
  if (!file) fail_at(place, "cannot read: {}", std::strerror(errno));
  std::string content;
  if (const auto size = std::filesystem::file_size(path, ignored); size <= limit.value) content.reserve(size);
  std::array<char, 1 << 16> block;
  for (int count = 0; (count = gzread(file.get(), block.data(), block.size())) > 0;) {
    check_interruption();
    content.append(block.data(), count);
    if (content.size() > limit.value) fail_at(place, "is larger than the limit of {}", to_string(limit));
  }
  int status = Z_OK;
  gzerror(file.get(), &status);
  if (status == Z_ERRNO) fail_at(place, "cannot read: {}", std::strerror(errno));
  if (status != Z_OK) fail_at(place, "the gzip data is cut short or damaged");
  return content;
}

std::string read_text(const std::filesystem::path& path, Bytes limit) {
  std::string text = read_bytes(path, limit);
  require_text(text, path);
  return text;
}

void require_text(std::string& text, const std::filesystem::path& path) {
  if (text.find('\0') != std::string::npos) fail_at({path.string()}, "is binary or UTF-16; save it as UTF-8 text");
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
}

void write_file(const std::filesystem::path& path, std::string_view content) {
  // A device or a pipe, such as /dev/stdout, is written to and never replaced. A link keeps pointing at its file.
  std::error_code ignored;
  const bool exists = std::filesystem::exists(path, ignored);
  const bool direct = exists && !std::filesystem::is_regular_file(path, ignored);
  const std::string target = exists && !direct ? std::filesystem::canonical(path) : path;
  const std::string partial = direct ? target : fmt::format("{}.{}.partial", target, gettid());

  std::FILE* file = std::fopen(partial.c_str(), "wb");
  if (file == nullptr) fail_at({path.string()}, "cannot write: {}", std::strerror(errno));
  const bool written = std::fwrite(content.data(), 1, content.size(), file) == content.size() &&
                       std::fflush(file) == 0 && (direct || fsync(fileno(file)) == 0);
  if (std::fclose(file) != 0 || !written || (!direct && std::rename(partial.c_str(), target.c_str()) != 0)) {
    const std::string cause = std::strerror(errno);
    if (!direct) std::remove(partial.c_str());
    fail_at({path.string()}, "cannot write: {}", cause);
  }
}

void refuse_to_replace(const std::string& output, const std::vector<std::string>& inputs) {
  for (const std::string& input : inputs) {
    std::error_code missing;
    if (std::filesystem::equivalent(input, output, missing)) fail_at({input}, "is both an input and an output");
  }
}

}  // namespace ringcast
