// The command line's own definitions as plain values, from which completion and the man page are made.
#pragma once

#include <string>
#include <vector>

namespace ringcast {

struct OptionEntry {
  std::vector<std::string> names;  // "-o" and "--output", or the bare word of a positional argument
  std::string help;
  bool takes_value = false, required = false, repeats = false;

  bool is_positional() const { return !names[0].starts_with('-'); }
};

struct CommandTree {
  std::string name, help;
  std::vector<OptionEntry> options;
  std::vector<CommandTree> subcommands;
};

}  // namespace ringcast
