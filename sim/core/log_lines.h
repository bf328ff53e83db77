// The lines of a tool's output as users save it: behind time stamps and launchers' tags, coloured, quoted, and torn by
// the debug text of RCCL or NCCL. Readers look for their own words anywhere in a line, so an unknown prefix is
// harmless.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace ringcast {

// What follows "host:pid:tid [device] NCCL INFO".
struct DebugMessage {
  std::string_view text;  // empty if the line has none; it keeps its indentation
  std::string_view host, pid, thread;
  bool is_warning = false;
};

// Its views last until the next line.
struct LogLine {
  std::size_t number = 0;
  std::string_view text;    // the tool's own, without tags, colours, quotes, borders and debug text
  std::string_view sender;  // the label that srun, mpirun or pdsh gave it, if any
  DebugMessage debug;
};

void for_each_log_line(std::string_view text, const std::function<void(const LogLine&)>& read);

// The text without what looks like `prefix`, whichever its digits. A launcher repeats its prefix within a row that was
// printed in pieces.
std::string without_prefix(std::string_view text, std::string_view prefix);

// The pieces between blanks.
std::vector<std::string_view> words_of(std::string_view text);

// What follows `fragment` in `text`; empty if it is not there.
std::string_view text_after(std::string_view text, std::string_view fragment);

}  // namespace ringcast
