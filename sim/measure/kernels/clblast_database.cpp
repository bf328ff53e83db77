// CLBlast's database: its headers, a diff of them, or a CSV with one parameter a row. The headers are nested brace
// lists. We scan for their landmarks and ignore line breaks, so a diff saved from a web page reads too.
#include "sim/core/text.h"
#include "sim/measure/kernels/clblast_names.h"
#include "sim/measure/kernels/kernel_readers.h"

namespace ringcast {
namespace {

constexpr std::size_t kLongestLandmark = 400;

class DatabaseScanner {
 public:
  DatabaseScanner(const InputFile& file, Measurements& into) : file_(file), text_(file.text), into_(into) {}

  void scan() {
    for (; at_ < text_.size(); ++at_) {
      if (here("diff --git")) start_file();
      if (here("@@")) context_.vendor = context_.device_type = context_.arch = "";  // a hunk hides what encloses it
      if (here("Precision::k")) start_kernel();
      if (here("kDeviceType")) start_vendor();
      if (here("{")) start_arch();
      if (here("Name{") || here("kDeviceNameDefault")) read_row();
    }
    left_out_.report(file_.name(), into_.warnings);
  }

 private:
  bool here(std::string_view mark) const { return text_[at_] == mark[0] && text_.substr(at_).starts_with(mark); }
  std::string_view ahead() const { return text_.substr(at_, kLongestLandmark); }
  Place place() const { return {file_.name(), line_at(text_, at_)}; }

  static std::string_view between(std::string_view text, char open, char close) {
    const auto start = text.find(open);
    const auto end = start == std::string_view::npos ? start : text.find(close, start + 1);
    return end == std::string_view::npos ? "" : text.substr(start + 1, end - start - 1);
  }

  void use_kernel(std::string_view name, int precision) {
    const ClblastKernelNames* known = find_clblast_kernel(name);
    context_ = {.kernel = known ? known->kernel : "", .precision = precision};
    names_.clear();
    if (!known) return;
    for (const auto& parameter : known->parameters) names_.push_back(parameter.first);
  }

  // "diff --git a/src/database/kernels/padtranspose/padtranspose_32.hpp"
  void start_file() {
    const std::string_view path = ahead().substr(0, ahead().find(".hpp"));
    const std::string_view name = path.substr(path.rfind('/') + 1);
    use_kernel(name, static_cast<int>(to_integer(name.substr(name.rfind('_') + 1)).value_or(0)));
  }

  // "Padtranspose", Precision::kSingle, {"PADTRA_PAD", "PADTRA_TILE", "PADTRA_WPT"}
  void start_kernel() {
    static const std::map<std::string, int, std::less<>> precisions{
        {"Half", 16}, {"Single", 32}, {"Double", 64}, {"ComplexSingle", 3232}, {"ComplexDouble", 6464}, {"Any", -1}};
    const auto precision = precisions.find(trim(between(ahead(), 'k', ',')));
    const auto close = text_.rfind('"', at_);
    const auto open =
        close == std::string_view::npos || close == 0 ? std::string_view::npos : text_.rfind('"', close - 1);
    if (precision == precisions.end() || open == std::string_view::npos)
      fail_at(place(), "no kernel name and precision");
    use_kernel(text_.substr(open + 1, std::min(close - open - 1, kLongestLandmark)), precision->second);
    names_ = split(between(ahead(), '{', '}'), "\",+ \t\r\n");
  }

  // kDeviceTypeGPU, "AMD", {
  void start_vendor() {
    const std::string_view type = ahead().substr(std::string_view("kDeviceType").size());
    context_.device_type = trim(type.substr(0, type.find(',')));
    context_.vendor = between(ahead(), '"', '"');
    context_.arch = "";
  }

  // { "gfx1030", {
  void start_arch() {
    const std::string_view rest = trim(ahead().substr(1));
    if (!rest.starts_with('"')) return;
    const std::string_view name = between(rest, '"', '"');
    const std::string_view after = trim(rest.substr(std::min(rest.size(), name.size() + 2)));
    if (after.starts_with(',') && trim(after.substr(1)).starts_with('{')) context_.arch = name;
  }

  // In a diff, a removed row has a minus before its opening brace.
  bool row_is_removed() const {
    const std::size_t start = at_ - std::min(at_, kLongestLandmark);
    const std::string_view before = text_.substr(start, at_ - start);
    return trim(before.substr(0, before.rfind('{'))).ends_with('-');
  }

  // Name{"AMD Radeon RX 6800 XT   "}, Params{ 0, 16, 4, 0, ... }
  void read_row() {
    const auto values_at = ahead().find("Params{");
    if (values_at == std::string_view::npos || row_is_removed()) return;
    if (context_.kernel.empty()) return left_out_.add("of kernels that are not priced, or not named");
    const auto values = split(between(ahead().substr(values_at), '{', '}'), ",");
    if (values.size() < names_.size())
      fail_at(place(), "a row has {} values for {} parameters", values.size(), names_.size());
    ClblastEntry entry = context_;
    entry.device = here("Name{") ? trim(between(ahead(), '"', '"')) : "default";
    for (std::size_t i = 0; i < names_.size(); ++i) {
      const auto value = to_integer(values[i]);
      if (!value || *value < 0 || *value > 1 << 16)
        fail_at(place(), "{} must be from 0 to 65536, not '{}'", names_[i], values[i]);
      entry.parameters[names_[i]] = static_cast<int>(*value);
    }
    into_.clblast.push_back(std::move(entry));
  }

  const InputFile& file_;
  std::string_view text_;
  Measurements& into_;
  std::size_t at_ = 0;
  ClblastEntry context_;  // the levels that enclose `at_`
  std::vector<std::string> names_;
  LeftOutRows left_out_;
};

const std::vector<std::string> kParameterCsvColumns{"kernel", "precision", "device", "parameter", "value"};

}  // namespace

bool is_clblast_database(const InputFile& file) {
  return contains(file.text, "Params{") && (contains(file.text, "kDeviceNameDefault") || contains(file.text, "Name{"));
}

void read_clblast_database(const InputFile& file, Measurements& into) { DatabaseScanner(file, into).scan(); }

bool is_clblast_parameter_csv(const InputFile& file) { return has_csv_header(file.text, kParameterCsvColumns); }

// Without an arch column, the architecture is the first word of the file's name, as in gfx1030_parameters.csv.
void read_clblast_parameter_csv(const InputFile& file, Measurements& into) {
  const CsvTable table(file.text, file.name(), kParameterCsvColumns);
  const auto words = split(lower(file.path.stem().string()), "_-. ");
  const std::string named_arch = !words.empty() && names_an_arch(words[0]) ? words[0] : "";
  std::map<std::tuple<std::string, int, std::string, std::string>, TuningParameters> rows;
  for (const auto& row : table.rows()) {
    const ClblastKernelNames* known = find_clblast_kernel(table.text(row, "kernel"));
    if (!known) continue;
    const auto value = table.integer(row, "value");
    if (value < 0 || value > 1 << 16) fail_at(table.place(row), "value must be from 0 to 65536, not {}", value);
    const std::string arch = table.find("arch") ? std::string(table.text(row, "arch")) : named_arch;
    const int precision = static_cast<int>(table.integer(row, "precision"));
    rows[{known->kernel, precision, arch, std::string(table.text(row, "device"))}]
        [upper(table.text(row, "parameter"))] = static_cast<int>(value);
  }
  for (const auto& [key, parameters] : rows) {
    const auto& [kernel, precision, arch, device] = key;
    into.clblast.push_back(
        {.kernel = kernel, .precision = precision, .arch = arch, .device = device, .parameters = parameters});
  }
}

}  // namespace ringcast
