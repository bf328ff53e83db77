// ringcast completion SHELL. The shell's script only hands the words to this command, so it never goes out of date.
#include <map>
#include <memory>

#include "sim/cli/subcommands.h"
#include "sim/core/collective.h"
#include "sim/core/data_folder.h"
#include "sim/core/text.h"
#include "sim/device/products.h"

namespace ringcast {
namespace {

using Words = std::vector<std::string>;

constexpr std::array<std::string_view, 3> kShells{"bash", "zsh", "fish"};
// Each offers files where the program offers nothing.
constexpr std::array<std::string_view, 3> kShellScripts{
    R"sh(_ringcast() {
  mapfile -t COMPREPLY < <("$1" completion bash --words -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _ringcast ringcast
)sh",
    R"sh(#compdef ringcast
_ringcast() {
  compadd -- ${(f)"$(${~words[1]} completion zsh --words -- "${(@)words[2,CURRENT]}" 2>/dev/null)"} || _files
}
if [[ $funcstack[1] == _ringcast ]]; then _ringcast "$@"; else compdef _ringcast ringcast; fi
)sh",
    R"sh(function __ringcast_complete
  set -l last (commandline -ct)
  ringcast completion fish --words -- (commandline -opc)[2..] "$last" 2>/dev/null
end
complete -c ringcast -a '(__ringcast_complete)'
)sh"};

Words values_of(const std::string& option) {
  if (option == "--topology" || option == "--expect") return shipped_names("topologies");
  if (option == "--model") return shipped_model_names();
  if (option == "--transport") return shipped_names("facts/networks");
  if (option == "--library") return shipped_names("facts/libraries");
  if (option == "--launch") return {kLaunchNames.begin(), kLaunchNames.end()};
  if (option == "--format") return {"text", "json", "csv"};
  if (option == "shell") return {kShells.begin(), kShells.end()};
  if (option == "--collective" || option.starts_with("collective"))
    return {kCollectiveNames.begin(), kCollectiveNames.end()};
  return {};
}

const OptionEntry* option_named(const CommandTree& command, const std::string& word) {
  const auto found = std::ranges::find_if(
      command.options, [&](const OptionEntry& option) { return std::ranges::count(option.names, word) > 0; });
  return found == command.options.end() || found->is_positional() ? nullptr : &*found;
}

// For the last of the words, which is still being typed.
Words candidates_for(const CommandTree& root, const Words& words) {
  const CommandTree* command = &root;
  const OptionEntry* open = nullptr;
  bool has_argument = false;
  for (const std::string& word : std::span(words).first(words.size() - 1)) {
    if (word == "=" || std::exchange(open, nullptr) != nullptr) continue;  // bash splits --format=json in three
    const auto child = std::ranges::find(command->subcommands, word, &CommandTree::name);
    const OptionEntry* option = option_named(*command, word);
    if (option != nullptr && option->takes_value) open = option;
    if (child != command->subcommands.end())
      command = &*child;
    else
      has_argument |= !word.starts_with('-');
  }
  if (open != nullptr) return values_of(open->names.back());
  Words found;
  for (const CommandTree& child : command->subcommands) found.push_back(child.name);
  for (const OptionEntry& option : command->options) {
    if (option.is_positional() == words.back().starts_with('-') ||
        (option.is_positional() && has_argument && !option.repeats))
      continue;
    std::ranges::copy(option.is_positional() ? values_of(option.names[0]) : option.names, std::back_inserter(found));
  }
  return found;
}

}  // namespace

void add_completion(Command& root) {
  struct Options {
    std::string shell;
    Words words;
    bool lists = false;
  };
  const auto options = std::make_shared<Options>();
  Command command = root.subcommand("completion", "Print the script that completes commands in a shell");
  command.required("shell", options->shell, "bash, zsh or fish");
  command.flag("--words", options->lists, "For that script: list what the last of the typed words may become");
  command.option("typed", options->words, "Those words, after --");
  command.action([options, root] {
    const std::size_t shell = choose(options->shell, "shell", kShells);
    if (!options->lists) print_result(std::string(kShellScripts.at(shell)));
    if (!options->lists || options->words.empty()) return kSuccess;
    for (const std::string& candidate : candidates_for(root.tree(), options->words)) {
      if (candidate.starts_with(options->words.back())) print_result(candidate + "\n");
    }
    return kSuccess;
  });
}

}  // namespace ringcast
