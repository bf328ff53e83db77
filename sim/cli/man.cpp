// ringcast man: the manual page, in roff.
#include "sim/cli/subcommands.h"
#include "sim/core/text.h"

namespace ringcast {
namespace {

constexpr std::string_view kManualEnd = R"(.SH EXIT STATUS
0 for success; 1 if a check, a validation or a diagnosis fails; 2 for bad input; 3 if there is no GPU to validate on;
4 for an internal error.
.SH ENVIRONMENT
.TP
.B RINGCAST_DATA
A folder with models/, facts/ or topologies/, in place of the shipped ones.
.TP
.B RINGCAST_ENGINE
The helper that runs SimGrid.
.SH SEE ALSO
The manual is installed in share/doc/ringcast/docs.
)";

std::string roff_text(const std::string& text) {
  std::string escaped = "\\&";
  for (const char letter : text) escaped += letter == '-' ? "\\-" : letter == '\\' ? "\\e" : std::string(1, letter);
  return escaped;
}

std::string manual_section(const std::string& path, const CommandTree& command) {
  std::string usage = path, options, children;
  for (const OptionEntry& option : command.options) {
    if (option.names.back() == "--help") continue;
    const std::string value = option.is_positional() ? "" : option.takes_value ? " VALUE" : "";
    const std::string name =
        option.is_positional() ? upper(option.names[0]) + (option.repeats ? "..." : "") : option.names.back() + value;
    if (option.required || option.is_positional()) usage += option.required ? " " + name : " [" + name + "]";
    options +=
        fmt::format(".TP\n.B {}\n{}\n", roff_text(option.is_positional() ? name : join(option.names, ", ") + value),
                    roff_text(option.help));
  }
  for (const CommandTree& child : command.subcommands) children += manual_section(path + " " + child.name, child);
  return fmt::format(".SS {}\n{}.\n{}{}", roff_text(usage + (children.empty() ? "" : " COMMAND")),
                     roff_text(command.help), options, children);
}

std::string manual_page(const CommandTree& root) {
  std::string page = fmt::format(
      ".TH RINGCAST 1 \"\" \"ringcast {}\"\n.SH NAME\nringcast \\- simulator of multi-GPU systems\n.SH SYNOPSIS\n"
      ".B ringcast\nCOMMAND [OPTION...]\n.SH DESCRIPTION\n{}\nEvery command takes \\-\\-help.\n.SH COMMANDS\n",
      RINGCAST_VERSION, root.help);
  for (const CommandTree& command : root.subcommands) page += manual_section("ringcast " + command.name, command);
  return page + std::string(kManualEnd);
}

}  // namespace

void add_man(Command& root) {
  root.subcommand("man", "Print the manual page; read it with: ringcast man | man -l -").action([root] {
    print_result(manual_page(root.tree()));
    return kSuccess;
  });
}

}  // namespace ringcast
