// A kernel from its named fields, and back.
#include <fmt/format.h>

#include <array>
#include <nlohmann/json.hpp>
#include <numeric>

#include "sim/core/kernel.h"
#include "sim/core/text.h"

namespace ringcast {
namespace {

constexpr std::int64_t kLargestDimension = std::int64_t{1} << 40;
constexpr int kMostKernelArrays = 1024;
constexpr std::size_t kMostGemmGroups = 1 << 16;

// Reads typed values from named fields.
class FieldReader {
 public:
  FieldReader(const KernelFamily& family, const KernelFields& fields) : family_(&family), fields_(&fields) {}

  bool takes(const std::string& key) const {
    return std::find(family_->fields.begin(), family_->fields.end(), key) != family_->fields.end();
  }

  std::string_view text(const std::string& key) const {
    const auto found = fields_->find(key);
    return found == fields_->end() || !takes(key) ? "" : trim(found->second);
  }

  std::string_view required(const std::string& key) const {
    if (text(key).empty()) fail("{} needs '{}': {}", family_->name, key, kernel_field_help(key));
    return text(key);
  }

  std::int64_t integer(const std::string& key, std::int64_t least, std::int64_t most) const {
    const auto number = to_number(required(key));  // spreadsheets write 4096.0
    const bool whole = number && *number >= least && *number <= most && *number == std::floor(*number);
    return whole ? static_cast<std::int64_t>(*number) : parse_integer(text(key), key, least, most);
  }

  std::int64_t size(const std::string& key) const { return integer(key, 1, kLargestDimension); }
  std::int64_t size(const std::string& key, std::int64_t usual) const { return text(key).empty() ? usual : size(key); }

  std::optional<std::int64_t> optional_size(const std::string& key) const {
    return text(key).empty() ? std::nullopt : std::optional(size(key));
  }

  int arrays(const std::string& key, int usual) const {
    return text(key).empty() ? usual : static_cast<int>(integer(key, 0, kMostKernelArrays));
  }

  bool flag(const std::string& key) const {
    constexpr std::array<std::string_view, 6> words{"false", "true", "no", "yes", "0", "1"};
    return !text(key).empty() && choose(text(key), key, words) % 2 == 1;
  }

  bool transposed(const std::string& key, bool usual) const {
    constexpr std::array<std::string_view, 6> words{"N", "T", "false", "true", "0", "1"};
    return text(key).empty() ? usual : choose(text(key), key, words) % 2 == 1;
  }

  DataType dtype() const { return parse_data_type(required("dtype")); }

  template <class Choice>
  std::optional<Choice> choice(const std::string& key, std::string_view what,
                               std::span<const std::string_view> names) const {
    return text(key).empty() ? std::nullopt : std::optional(static_cast<Choice>(choose(text(key), what, names)));
  }

  std::optional<CacheState> cache() const { return choice<CacheState>("cache", "cache state", kCacheNames); }

  std::optional<ClockState> clock() const { return choice<ClockState>("clock", "clock", kClockNames); }

  std::optional<Scaling> scaling(DataType type) const {
    if (lower(text("scaling")) == "none") return std::nullopt;
    const auto given = choice<Scaling>("scaling", "scaling", kScalingNames);
    if (given && size_of(type) > bytes(1)) fail("{} has no scaling; leave it out, or give none", name_of(type));
    return given;
  }

 private:
  const KernelFamily* family_;
  const KernelFields* fields_;
};

void take_groups(const FieldReader& in, Gemm& gemm) {
  const auto words = split(in.required("rows"), " ,;");
  if (words.size() > kMostGemmGroups) fail("rows lists more than the limit of {} groups", kMostGemmGroups);
  gemm.rows.reserve(words.size());
  for (const auto& word : words) gemm.rows.push_back(parse_integer(word, "a group's rows", 0, kLargestDimension));
  gemm.batch = std::ranges::count_if(gemm.rows, [](std::int64_t rows) { return rows > 0; });
  if (gemm.batch == 0) fail("rows must give at least one group a row");
  gemm.m = (std::reduce(gemm.rows.begin(), gemm.rows.end()) + gemm.batch - 1) / gemm.batch;
}

Gemm with_fields(const Gemm& blank, const FieldReader& in) {
  const DataType type = parse_matrix_type(in.required("dtype"));
  Gemm gemm{.dtype = type,
            .trans_a = in.transposed("trans_a", blank.trans_a),
            .trans_b = in.transposed("trans_b", blank.trans_b),
            .batch = in.size("batch", 1),
            .m = in.takes("m") ? in.size("m") : 1,
            .n = in.size("n"),
            .k = in.size("k"),
            .cache = in.cache(),
            .scaling = in.scaling(type),
            .clock = in.clock()};
  if (in.takes("rows")) take_groups(in, gemm);
  return gemm;
}

Experts with_fields(const Experts&, const FieldReader& in) {
  const DataType type = parse_matrix_type(in.required("dtype"));
  const DataType weights = in.text("weight_dtype").empty() ? type : parse_matrix_type(in.text("weight_dtype"));
  return {.dtype = type,
          .weight_dtype = weights,
          .scaling = in.scaling(weights),
          .tokens = in.size("tokens"),
          .experts = in.size("experts"),
          .top_k = in.size("top_k"),
          .hidden = in.size("hidden"),
          .expert_ffn = in.size("expert_ffn"),
          .clock = in.clock()};
}

Attention with_fields(const Attention&, const FieldReader& in) {
  return {.dtype = in.dtype(),
          .batch = in.size("batch", 1),
          .heads = in.size("heads"),
          .kv_heads = in.size("kv_heads", in.size("heads")),
          .seq_q = in.size("seq"),
          .seq_kv = in.size("seq_kv", in.size("seq")),
          .head_dim = in.size("head_dim"),
          .causal = in.flag("causal") || in.optional_size("window"),
          .backward = in.flag("backward"),
          .head_dim_v = in.optional_size("head_dim_v"),
          .window = in.optional_size("window"),
          .library = in.choice<AttentionLibrary>("library", "attention library", kAttentionLibraryNames),
          .clock = in.clock()};
}

Streaming with_fields(const Streaming& blank, const FieldReader& in) {
  const bool has_rows = blank.op == Streaming::Op::norm || blank.op == Streaming::Op::softmax;
  return {.op = blank.op,
          .dtype = in.dtype(),
          .m = in.size("m"),
          .n = has_rows ? in.size("n") : in.size("n", 1),
          .inputs = in.arrays("inputs", blank.inputs),
          .outputs = in.arrays("outputs", blank.outputs),
          .cache = in.cache()};
}

Clblast with_fields(const Clblast& blank, const FieldReader& in) {
  Clblast kernel{.routine = blank.routine,
                 .dtype = in.dtype(),
                 .m = in.size("m"),
                 .n = in.takes("n") ? in.size("n") : 1,
                 .k = in.takes("k") ? in.size("k") : 1,
                 .trans_a = in.transposed("trans_a", false),
                 .trans_b = in.transposed("trans_b", false),
                 .reads_c = in.flag("reads_c"),
                 .cache = in.cache()};
  for (const auto& setting : split(in.text("parameters"), " ,;")) {
    const auto parts = split(setting, "=");
    if (parts.size() != 2) fail("parameter '{}' must be NAME=VALUE, such as MWG=64", setting);
    kernel.parameters[upper(parts[0])] = static_cast<int>(parse_integer(parts[1], parts[0], 0, 1 << 16));
  }
  for (const std::string key : {"pad", "tile", "wpt"}) {
    if (!in.text(key).empty()) kernel.parameters["PADTRA_" + upper(key)] = in.integer(key, key == "pad" ? 0 : 1, 1024);
  }
  return kernel;
}

NamedKernel with_fields(const NamedKernel&, const FieldReader& in) {
  const auto given = in.text("scale").empty() ? NumberWithUnit{1} : number_with_unit(in.text("scale"));
  if (!given || !(given->unit.empty() || given->unit == "%")) {
    fail("scale must be a number or a percentage, not '{}'", in.text("scale"));
  }
  return {std::string(in.required("name")), given->unit == "%" ? given->number / 100 : given->number};
}

std::string flag_text(bool value) { return value ? "true" : "false"; }

std::string transpose_text(bool value) { return value ? "T" : "N"; }

template <class Choice>
std::string choice_text(const std::optional<Choice>& choice) {
  return choice ? std::string(name_of(*choice)) : "";
}

std::string size_text(const std::optional<std::int64_t>& size) { return size ? std::to_string(*size) : ""; }

KernelFields every_field(const Gemm& gemm) {
  return {{"dtype", std::string(name_of(gemm.dtype))},
          {"trans_a", transpose_text(gemm.trans_a)},
          {"trans_b", transpose_text(gemm.trans_b)},
          {"batch", std::to_string(gemm.batch)},
          {"m", std::to_string(gemm.m)},
          {"n", std::to_string(gemm.n)},
          {"k", std::to_string(gemm.k)},
          {"cache", choice_text(gemm.cache)},
          {"scaling", choice_text(gemm.scaling)},
          {"clock", choice_text(gemm.clock)},
          {"rows", fmt::format("{}", fmt::join(gemm.rows, " "))}};
}

KernelFields every_field(const Experts& layer) {
  return {{"dtype", std::string(name_of(layer.dtype))}, {"weight_dtype", std::string(name_of(layer.weight_dtype))},
          {"scaling", choice_text(layer.scaling)},      {"tokens", std::to_string(layer.tokens)},
          {"experts", std::to_string(layer.experts)},   {"top_k", std::to_string(layer.top_k)},
          {"hidden", std::to_string(layer.hidden)},     {"expert_ffn", std::to_string(layer.expert_ffn)},
          {"clock", choice_text(layer.clock)}};
}

KernelFields every_field(const Attention& attention) {
  return {{"dtype", std::string(name_of(attention.dtype))}, {"batch", std::to_string(attention.batch)},
          {"heads", std::to_string(attention.heads)},       {"kv_heads", std::to_string(attention.kv_heads)},
          {"seq", std::to_string(attention.seq_q)},         {"seq_kv", std::to_string(attention.seq_kv)},
          {"head_dim", std::to_string(attention.head_dim)}, {"causal", flag_text(attention.causal)},
          {"backward", flag_text(attention.backward)},      {"head_dim_v", size_text(attention.head_dim_v)},
          {"window", size_text(attention.window)},          {"library", choice_text(attention.library)},
          {"clock", choice_text(attention.clock)}};
}

KernelFields every_field(const Streaming& stream) {
  return {{"dtype", std::string(name_of(stream.dtype))},
          {"m", std::to_string(stream.m)},
          {"n", std::to_string(stream.n)},
          {"inputs", std::to_string(stream.inputs)},
          {"outputs", std::to_string(stream.outputs)},
          {"cache", choice_text(stream.cache)}};
}

KernelFields every_field(const Clblast& kernel) {
  std::vector<std::string> settings;
  for (const auto& [name, value] : kernel.parameters) settings.push_back(fmt::format("{}={}", name, value));
  return {{"dtype", std::string(name_of(kernel.dtype))},
          {"m", std::to_string(kernel.m)},
          {"n", std::to_string(kernel.n)},
          {"k", std::to_string(kernel.k)},
          {"trans_a", transpose_text(kernel.trans_a)},
          {"trans_b", transpose_text(kernel.trans_b)},
          {"reads_c", flag_text(kernel.reads_c)},
          {"parameters", join(settings, " ")},
          {"cache", choice_text(kernel.cache)}};
}

KernelFields every_field(const NamedKernel& kernel) {
  return {{"name", kernel.name}, {"scale", fmt::format("{}", kernel.scale)}};
}

}  // namespace

Kernel make_kernel(const KernelFamily& family, const KernelFields& fields) {
  const FieldReader reader(family, fields);
  Kernel kernel = std::visit([&](const auto& blank) { return Kernel(with_fields(blank, reader)); }, family.blank);
  check_kernel(kernel);
  return kernel;
}

Kernel read_kernel(const JsonView& object, const std::vector<std::string>& other_keys) {
  const KernelFamily family = parse_word(object["family"], find_kernel_family);
  std::vector<std::string> keys = family.fields;
  keys.emplace_back("family");
  keys.insert(keys.end(), other_keys.begin(), other_keys.end());
  object.allow_only(keys);
  KernelFields fields;
  for (const auto& key : family.fields) {
    const auto value = object.find(key);
    if (!value) continue;
    if (key == "rows" && value->json().is_array()) {
      for (const JsonView& group : value->items()) fields[key] += group.text() + " ";
    } else {
      fields[key] = value->json().is_boolean() ? flag_text(value->boolean()) : value->text();
    }
  }
  return at_place(object.place(), [&] { return make_kernel(family, fields); });
}

std::vector<std::pair<std::string, std::string>> fields_of(const Kernel& kernel) {
  KernelFields all = std::visit([](const auto& shape) { return every_field(shape); }, kernel);
  std::vector<std::pair<std::string, std::string>> fields;
  for (const auto& key : family_of(kernel).fields) {
    if (!all[key].empty()) fields.emplace_back(key, all[key]);
  }
  return fields;
}

std::string to_string(const Kernel& kernel) {
  std::string text = family_of(kernel).name;
  for (const auto& [key, value] : fields_of(kernel)) {
    if (value == "false" || (key == "batch" && value == "1")) continue;
    const bool bare = key == "dtype" || key == "trans_a" || key == "cache" || key == "parameters" || key == "name" ||
                      key == "library" || key == "clock";
    text += key == "trans_b" ? value : " " + (bare ? value : value == "true" ? key : fmt::format("{}={}", key, value));
  }
  return text;
}

}  // namespace ringcast
