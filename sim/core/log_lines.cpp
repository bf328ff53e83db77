#include "sim/core/log_lines.h"

#include <algorithm>
#include <array>
#include <set>

#include "sim/core/text.h"

namespace ringcast {
namespace {

constexpr auto kNowhere = std::string_view::npos;
// What a line has beyond this is not read.
constexpr std::size_t kLongestLogLine = 16384;
constexpr std::size_t kLongestTag = 100;

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

// The length of a colour code, with its escape byte as such or as JSON writes it.
std::size_t colour_length(std::string_view text) {
  const std::size_t start = text.starts_with("\033[") ? 2 : text.starts_with("\\u001b[") ? 7 : 0;
  return start == 0 ? 0 : std::min(text.find_first_not_of("0123456789;?", start), text.size() - 1) + 1;
}

// The length of mpirun's [1,0]<stdout>:
std::size_t tag_length(std::string_view text) {
  if (!text.starts_with('[')) return 0;
  const std::size_t close = text.substr(0, kLongestTag).find(']');
  if (close == kNowhere || !text.substr(close).starts_with("]<std")) return 0;
  const std::size_t end = text.substr(0, close + 12).find(">:", close);
  return end == kNowhere ? 0 : end + 2;
}

std::size_t border_length(std::string_view text) {
  constexpr std::array<std::string_view, 7> borders{"\"", "`", "|", "\\n", "\\t", "\u2502", "\u00a0"};
  const auto* found = std::ranges::find_if(borders, [&](std::string_view each) { return text.starts_with(each); });
  return found == borders.end() ? 0 : found->size();
}

void clean_line(std::string_view raw, std::string& cleaned, std::string_view& tag) {
  constexpr std::string_view starts = "\033\\[\"`|\xE2\xC2";
  cleaned.clear();
  for (std::size_t at = 0; at < raw.size();) {
    const std::size_t next = std::min(raw.find_first_of(starts, at), raw.size());
    cleaned.append(raw.substr(at, next - at));
    const std::string_view rest = raw.substr(next);
    if (rest.empty()) return;
    const std::size_t colour = colour_length(rest), tagged = tag_length(rest), border = border_length(rest);
    if (tagged > 0 && tag.empty()) tag = rest.substr(0, rest.find(']') + 1);
    if (colour == 0) cleaned += tagged + border > 0 ? ' ' : rest[0];
    at = next + std::max<std::size_t>(1, colour + tagged + border);
  }
}

// "12:" from srun, "node3:" from pdsh or "[pod/node3/tests]" from kubectl, behind at most a time stamp; or the host of
// the journal's "Jan 2 03:04:05 node3 bash[7]:".
std::string_view label_in(std::string_view text) {
  const auto words = words_of(text.substr(0, kLongestTag));
  if (words.size() > 4 && contains(words[2], ":") && words[4].ends_with("]:")) return words[3];
  for (const std::string_view word : words) {
    if (word.find(':') == word.size() - 1 && word.size() > 1) return word.substr(0, word.size() - 1);
    if (word.starts_with('[') && word.ends_with(']') && !is_digit(word[1])) return word;
    if (!is_digit(word[0]) || to_number(word)) break;
  }
  return {};
}

struct Origin {
  std::size_t start = kNowhere;  // in the line
  DebugMessage message;
};

// The host:pid:tid nearest before `end`. Its host may still have a row's last number stuck to its front.
Origin origin_before(std::string_view line, std::size_t end) {
  const auto digits_before = [&](std::size_t at) {
    while (at > 0 && is_digit(line[at - 1])) --at;
    return at;
  };
  for (std::size_t blank = line.rfind(' ', end); blank != kNowhere && blank > 0; blank = line.rfind(' ', blank - 1)) {
    const std::size_t thread = digits_before(blank);
    if (thread == blank || thread < 2 || line[thread - 1] != ':') continue;
    const std::size_t pid = digits_before(thread - 1);
    if (pid == thread - 1 || pid < 2 || line[pid - 1] != ':') continue;
    const std::size_t start = line.find_last_of(" \t:]", pid - 2) + 1;
    return {start,
            {.host = line.substr(start, pid - 1 - start),
             .pid = line.substr(pid, thread - 1 - pid),
             .thread = line.substr(thread, blank - thread)}};
  }
  return {};
}

constexpr std::size_t kMarkLength = 9;  // "NCCL INFO"

std::size_t find_mark(std::string_view line, std::size_t from) {
  for (std::size_t at = line.find("NCCL ", from); at != kNowhere; at = line.find("NCCL ", at + 1)) {
    const std::string_view level = line.substr(at + 5, 4);
    if (level == "INFO" || level == "WARN" || level == "CALL" || level == "TRAC") return at;
  }
  return kNowhere;
}

class DebugSplitter {
 public:
  // The tool's text ends where the first message starts. Of several messages in one line, only the last is whole.
  void split(LogLine& line) {
    const std::string_view whole = line.text;
    const std::size_t first = find_mark(whole, 0);
    if (first == kNowhere) return;
    std::size_t last = first;
    for (std::size_t next = first; next != kNowhere; next = find_mark(whole, next + 1)) last = next;
    const Origin own = origin_before(whole, first);
    line.debug = (last == first ? own : origin_before(whole, last)).message;
    line.debug.text = whole.substr(std::min(whole.size(), last + kMarkLength + 1));
    line.debug.is_warning = whole.substr(last).starts_with("NCCL WARN");
    line.text = whole.substr(0, own.start == kNowhere ? first : own.start);
    if (own.start == kNowhere) return;
    const std::size_t stuck = number_stuck_to(own.message.host, trim(line.text).empty());
    line.text = whole.substr(0, own.start + stuck);
    if (last == first) line.debug.host.remove_prefix(stuck);
  }

 private:
  // The length of "-1" in "-1node3". A host's own name may start with digits too, so those seen earlier decide.
  std::size_t number_stuck_to(std::string_view word, bool starts_the_line) {
    if (starts_the_line || hosts_.contains(word)) {
      if (!hosts_.contains(word)) hosts_.emplace(word);
      return 0;
    }
    const std::size_t most =
        word.starts_with("N/A") ? 3 : std::min(word.find_first_not_of("-.0123456789"), word.size());
    for (std::size_t length = 1; length < most; ++length) {
      if (hosts_.contains(word.substr(length))) return length;
    }
    return most == word.size() ? 0 : most;
  }

  std::set<std::string, std::less<>> hosts_;
};

}  // namespace

void for_each_log_line(std::string_view text, const std::function<void(const LogLine&)>& read) {
  const char ending = contains(text, "\n") ? '\n' : '\r';
  DebugSplitter splitter;
  std::string cleaned;
  std::size_t number = 0;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find(ending, start), text.size());
    std::string_view raw = text.substr(start, std::min(end - start, kLongestLogLine));
    start = end + 1;
    while (raw.ends_with('\r')) raw.remove_suffix(1);
    LogLine line{++number};
    clean_line(raw, cleaned, line.sender);
    line.text = cleaned;
    line.text.remove_prefix(std::min(line.text.find_first_not_of('>'), line.text.size()));
    splitter.split(line);
    if (line.sender.empty()) line.sender = label_in(line.text);
    read(line);
  }
}

std::string without_prefix(std::string_view text, std::string_view prefix) {
  prefix = trim(prefix);
  const auto alike = [](char a, char b) { return a == b || (is_digit(a) && is_digit(b)); };
  std::string rest;
  for (std::size_t at = 0; at < text.size();) {
    // A bare number, such as the seconds since the start, can be told from a figure only in front.
    const bool may_be = !prefix.empty() && (!to_number(prefix) || trim(rest).empty());
    const bool found = may_be && std::ranges::equal(text.substr(at, prefix.size()), prefix, alike);
    rest += found ? ' ' : text[at];
    at += found ? prefix.size() : 1;
  }
  return rest;
}

std::vector<std::string_view> words_of(std::string_view text) {
  std::vector<std::string_view> words;
  for (std::size_t start = text.find_first_not_of(" \t"); start != kNowhere;) {
    const std::size_t end = std::min(text.find_first_of(" \t", start), text.size());
    words.push_back(text.substr(start, end - start));
    start = text.find_first_not_of(" \t", end);
  }
  return words;
}

std::string_view text_after(std::string_view text, std::string_view fragment) {
  const std::size_t at = text.find(fragment);
  return at == kNowhere ? std::string_view{} : text.substr(at + fragment.size());
}

}  // namespace ringcast
