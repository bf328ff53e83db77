// A subcommand's view of CLI11. Values arrive as text, so the library's own parsers word every error, and only
// command.cpp pays for compiling CLI11.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "sim/cli/command_tree.h"
#include "sim/core/error.h"

namespace CLI {
class App;
}

namespace ringcast {

enum ExitStatus { kSuccess = 0, kMiss = 1, kBadInput = 2, kNoGpu = 3, kInternalError = 4 };

class Command {
 public:
  Command(CLI::App& app, std::function<int()>& chosen) : app_(&app), chosen_(&chosen) {}

  Command subcommand(const std::string& name, const std::string& help);
  // `names` is CLI11's: "-o,--output", or a bare word for a positional argument.
  void option(const std::string& names, std::string& value, const std::string& help);
  void option(const std::string& names, std::vector<std::string>& values, const std::string& help);
  void required(const std::string& names, std::string& value, const std::string& help);
  void required(const std::string& names, std::vector<std::string>& values, const std::string& help);
  void flag(const std::string& names, bool& value, const std::string& help);
  // What runs if this subcommand is chosen; returns the exit status.
  void action(std::function<int()> run);

  CommandTree tree() const;

 private:
  CLI::App* app_;
  std::function<int()>* chosen_;
};

// Parses the arguments, runs the chosen action, and turns an error into one line and an exit status.
int run_program(int argc, char** argv, const std::function<void(Command&)>& add_subcommands);

// Results go to standard output, warnings to standard error.
void print_result(const std::string& text);
void print_warnings(const Warnings& warnings);

}  // namespace ringcast
