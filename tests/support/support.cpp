#include "tests/support/support.h"

#include <sys/wait.h>
#include <unistd.h>

#include "sim/core/error.h"
#include "sim/core/files.h"
#include "sim/core/text.h"

namespace ringcast::test {
namespace {

struct ScratchFolder {
  std::filesystem::path path = std::filesystem::temp_directory_path() / fmt::format("ringcast-test-{}", getpid());
  ScratchFolder() { std::filesystem::create_directories(path); }
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }
};

}  // namespace

std::filesystem::path scratch_path(const std::string& name) {
  static const ScratchFolder folder;
  std::filesystem::create_directories((folder.path / name).parent_path());
  return folder.path / name;
}

std::filesystem::path scratch_file(const std::string& name, const std::string& content) {
  write_file(scratch_path(name), content);
  return scratch_path(name);
}

std::filesystem::path source_path(const std::string& relative) {
  return std::filesystem::path(RINGCAST_SOURCE) / relative;
}

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  ADD_FAILURE() << "expected an InputError";
  return {};
}

Outcome run_shell(const std::string& command, const std::filesystem::path& folder) {
  const auto out = scratch_path("stdout");
  const auto err = scratch_path("stderr");
  const std::string script = fmt::format("export PATH={}:\"$PATH\" XDG_CACHE_HOME={}; cd {} && {{ {}\n}} >{} 2>{}",
                                         shell_quoted(std::filesystem::path(RINGCAST_PROGRAM).parent_path().string()),
                                         shell_quoted(scratch_path("cache").string()), shell_quoted(folder.string()),
                                         command, shell_quoted(out.string()), shell_quoted(err.string()));
  const int status = std::system(script.c_str());
  return {WEXITSTATUS(status), read_text(out), read_text(err)};
}

Outcome run_ringcast(const std::vector<std::string>& arguments) {
  std::string command = shell_quoted(RINGCAST_PROGRAM);
  for (const auto& argument : arguments) command += " " + shell_quoted(argument);
  return run_shell(command, RINGCAST_SOURCE);
}

}  // namespace ringcast::test
