// The matrices that TransferBench prints for its a2a and p2p presets, in GB/s.
#include "sim/core/text.h"
#include "sim/measure/collectives/collective_readers.h"

namespace ringcast {
namespace {

// "GPU 03" or "CPU 00", starting at words[at].
struct Endpoint {
  std::optional<int> gpu;
};

std::optional<Endpoint> endpoint_at(const std::vector<std::string>& words, std::size_t at) {
  const auto number = at + 1 < words.size() ? to_integer(words[at + 1]) : std::nullopt;
  if (!number || *number < 0 || *number > 1024 || (upper(words[at]) != "GPU" && upper(words[at]) != "CPU"))
    return std::nullopt;
  return Endpoint{upper(words[at]) == "GPU" ? std::optional<int>(*number) : std::nullopt};
}

// From the first endpoint on. Commas part the cells only if they part the header's, and are otherwise decimal.
std::vector<std::string> cells_of(std::string_view line, bool commas_part) {
  std::vector<std::string> words = split(line, commas_part ? " \t,;" : " \t;");
  std::erase_if(words, [](const std::string& word) {
    return word.starts_with('(') || word.ends_with(')') || word.ends_with(':');
  });
  for (std::string& word : words) std::ranges::replace(word, ',', '.');
  std::size_t first = 0;
  while (first < words.size() && !endpoint_at(words, first)) ++first;
  return {words.begin() + first, words.end()};
}

struct Matrix {
  std::vector<Endpoint> columns;
  bool commas_part = false;
  std::string label;
  std::map<LinkRate::Traffic, int> headers;  // by title
  int repeat = 0;
  LinkRate::Traffic titled = LinkRate::Traffic::one_way;
};

void read_matrix_row(std::vector<std::string> words, const Matrix& matrix, const Place& place, Measurements& into) {
  const std::string kind = upper(words[2]);
  // On several hosts, each pair has its best, mean and worst rate, with the rank that had it.
  if (kind == "<->" || kind == "MAX" || kind == "AVG" || kind == "CPU" || kind == "GPU") return;
  const Endpoint row = *endpoint_at(words, 0);
  const bool has_arrow = kind == "->" || kind == "<-";
  words.erase(words.begin(), words.begin() + (has_arrow || kind == "MIN" ? 3 : 2));
  if (kind == "MIN") std::erase_if(words, [](const std::string& word) { return to_integer(word).has_value(); });
  if (!has_arrow && !words.empty() && !to_number(words[0]) && upper(words[0]) != "N/A") return;
  if (words.size() < matrix.columns.size())
    fail_at(place, "this row has fewer rates than the {} columns above it", matrix.columns.size());
  for (std::size_t i = 0; i < matrix.columns.size(); ++i) {
    if (upper(words[i]) == "N/A" || row.gpu == matrix.columns[i].gpu) continue;
    const auto rate = to_number(words[i]);
    if (!rate || *rate < 0) fail_at(place, "'{}' is not a rate in GB/s", words[i]);
    LinkRate& added = into.link_rates.emplace_back(LinkRate{place, row.gpu, matrix.columns[i].gpu,
                                                            has_arrow ? matrix.titled : LinkRate::Traffic::all_pairs,
                                                            gb_per_s(*rate)});
    added.label = matrix.label;
    added.repeat = matrix.repeat;
    if (kind == "<-") std::swap(added.from, added.to);
  }
}

}  // namespace

bool is_transferbench(const InputFile& file) {
  return (contains(file.text, "\\DST") && contains(file.text, "SRC")) ||
         (contains(file.text, "\\dst") && contains(file.text, "src"));
}

void read_transferbench(const InputFile& file, Measurements& into) {
  using Traffic = LinkRate::Traffic;
  std::map<std::string, Matrix> by_label;
  for_each_log_line(file.text, [&](const LogLine& line) {
    Matrix& matrix = by_label[std::string(line.sender)];
    matrix.label = line.sender;
    const std::string text = upper(line.text);
    if (contains(text, "DIRECTIONAL"))
      matrix.titled = contains(text, "BIDIRECTIONAL") ? Traffic::both_ways : Traffic::one_way;
    if (const std::string_view header = text_after(text, "\\DST"); !header.empty()) {
      matrix.repeat = matrix.headers[matrix.titled]++;
      matrix.commas_part = contains(header, ",");
      matrix.columns.clear();
      const std::vector<std::string> words = cells_of(header, matrix.commas_part);
      for (std::size_t at = 0; const auto column = endpoint_at(words, at); at += 2) matrix.columns.push_back(*column);
    } else if (const auto words = cells_of(line.text, matrix.commas_part);
               words.size() > 2 && !matrix.columns.empty()) {
      read_matrix_row(words, matrix, {file.name(), line.number}, into);
    }
  });
}

}  // namespace ringcast
