#include "sim/cli/command.h"

#include <CLI/CLI.hpp>
#include <filesystem>

#include "sim/core/text.h"

namespace ringcast {
namespace {

template <class Value>
CLI::Option* add_text_option(CLI::App& app, const std::string& names, Value& value, const std::string& help) {
  CLI::Option* option = app.add_option(names, value, help)->type_name("");
  return names.starts_with('-') ? option->allow_extra_args(false)->type_name("VALUE") : option;
}

CommandTree tree_of(const CLI::App& app) {
  CommandTree tree{app.get_name(), app.get_description()};
  for (const CLI::Option* option : app.get_options()) {
    tree.options.push_back({split(option->get_name(false, true), ","), option->get_description(),
                            option->get_items_expected_min() > 0, option->get_required(),
                            option->get_expected_max() > 1});
  }
  for (const CLI::App* child : app.get_subcommands({})) tree.subcommands.push_back(tree_of(*child));
  return tree;
}

int report_failure(std::string_view prefix, std::string_view message, int status) {
  fmt::print(stderr, "ringcast: {}: {}\n", prefix, printable(message));
  return status;
}

}  // namespace

Command Command::subcommand(const std::string& name, const std::string& help) {
  return {*app_->require_subcommand(1)->add_subcommand(name, help)->require_subcommand(0), *chosen_};
}

void Command::option(const std::string& names, std::string& value, const std::string& help) {
  add_text_option(*app_, names, value, help);
}

void Command::option(const std::string& names, std::vector<std::string>& values, const std::string& help) {
  add_text_option(*app_, names, values, help);
}

void Command::required(const std::string& names, std::string& value, const std::string& help) {
  add_text_option(*app_, names, value, help)->required();
}

void Command::required(const std::string& names, std::vector<std::string>& values, const std::string& help) {
  add_text_option(*app_, names, values, help)->required();
}

void Command::flag(const std::string& names, bool& value, const std::string& help) {
  app_->add_flag(names, value, help);
}

void Command::action(std::function<int()> run) {
  app_->callback([chosen = chosen_, run = std::move(run)] { *chosen = run; });
}

CommandTree Command::tree() const { return tree_of(*app_); }

int run_program(int argc, char** argv, const std::function<void(Command&)>& add_subcommands) {
  CLI::App app("Predicts how multi-GPU systems perform, and explains every number.", "ringcast");
  try {
    app.set_version_flag("--version", "ringcast " RINGCAST_VERSION);
    std::function<int()> chosen;
    Command root(app, chosen);
    add_subcommands(root);
    app.parse(argc, argv);
    return chosen();
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    CLI::App* last = &app;
    while (!last->get_subcommands().empty()) last = last->get_subcommands()[0];
    std::vector<std::string> names;
    for (const auto* child : last->get_subcommands({})) names.push_back(child->get_name());
    const auto unread = last->remaining();
    const std::string message = names.empty() || unread.empty()
                                    ? fmt::format("{}; see --help", error.what())
                                    : fmt::format("unknown command '{}'{}", unread[0], suggestion(unread[0], names));
    return report_failure("error", message, kBadInput);
  } catch (const InputError& error) {
    return report_failure("error", error.what(), kBadInput);
  } catch (const std::filesystem::filesystem_error& error) {
    return report_failure("error", error.path1().string() + ": " + error.code().message(), kBadInput);
  } catch (const std::exception& error) {
    return report_failure("internal error", failure_text(error), kInternalError);
  }
}

void print_result(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    fail("cannot write to standard output");
  }
}

void print_warnings(const Warnings& warnings) {
  for (const auto& warning : warnings) fmt::print(stderr, "ringcast: warning: {}\n", printable(warning));
}

}  // namespace ringcast
