// rocprofv3's SQLite output, rocpd. Its tables have a run's identifier in their names, so we read its views. The file
// also holds the process's command line and whole environment, secrets included, which SQLite is told to withhold.
#include <sqlite3.h>

#include <boost/algorithm/string/replace.hpp>
#include <functional>
#include <memory>

#include "sim/core/files.h"
#include "sim/core/text.h"
#include "sim/measure/kernels/dispatches.h"

namespace ringcast {
namespace {

constexpr int kMostQuerySteps = 1'000'000'000;  // of SQLite's machine; a view may be endless

// The columns of the views, in schemas 3 and 4, by the names that rocprofv3's CSVs give them.
const std::map<std::string, std::string>& rocpd_columns() {
  static const std::map<std::string, std::string> columns{{"name", "Kernel_Name"},
                                                          {"kernel_name", "Kernel_Name"},
                                                          {"pid", "Process_Id"},
                                                          {"dispatch_id", "Dispatch_Id"},
                                                          {"agent_abs_index", "GPU_ID"},
                                                          {"agent_absolute_index", "GPU_ID"},
                                                          {"start", "Start_Timestamp"},
                                                          {"end", "End_Timestamp"},
                                                          {"grid_size", "Grid_Size"},
                                                          {"workgroup_size", "Workgroup_Size"},
                                                          {"grid_x", "Grid_Size_X"},
                                                          {"grid_y", "Grid_Size_Y"},
                                                          {"grid_z", "Grid_Size_Z"},
                                                          {"workgroup_x", "Workgroup_Size_X"},
                                                          {"workgroup_y", "Workgroup_Size_Y"},
                                                          {"workgroup_z", "Workgroup_Size_Z"},
                                                          {"lds_size", "LDS_Block_Size"},
                                                          {"lds_block_size", "LDS_Block_Size"},
                                                          {"vgpr_count", "VGPR_Count"},
                                                          {"accum_vgpr_count", "Accum_VGPR_Count"},
                                                          {"counter_name", "Counter_Name"},
                                                          {"pmc_name", "Counter_Name"},
                                                          {"value", "Counter_Value"},
                                                          {"pmc_value", "Counter_Value"}};
  return columns;
}

int withhold_secrets(void*, int action, const char* table, const char* column, const char*, const char*) {
  if (action != SQLITE_READ || !contains(lower(table), "process")) return SQLITE_OK;
  const std::string name = lower(column);
  return name == "id" || name == "guid" || name == "nid" || name == "pid" ? SQLITE_OK : SQLITE_IGNORE;
}

class Rocpd {
 public:
  explicit Rocpd(const std::filesystem::path& path) : file_(path.string()) {
    sqlite3* opened = nullptr;
    const int status = sqlite3_open_v2(file_.c_str(), &opened, SQLITE_OPEN_READONLY, nullptr);
    database_.reset(opened);
    require(status == SQLITE_OK);
    sqlite3_set_authorizer(opened, withhold_secrets, nullptr);
    sqlite3_progress_handler(
        opened, kMostQuerySteps, [](void*) { return 1; }, nullptr);
  }

  bool has(std::string_view view) const {
    return query(fmt::format("SELECT 1 FROM sqlite_master WHERE name = '{}'", view), [](sqlite3_stmt*) {}) > 0;
  }

  // The columns that we know, as CSV; empty if the view has no row.
  std::string dispatches_in(std::string_view view) const {
    std::string text;
    std::vector<int> known;
    query(fmt::format("SELECT * FROM {}", view), [&](sqlite3_stmt* row) {
      if (text.empty()) {
        for (int column = 0; column < sqlite3_column_count(row); ++column) {
          const auto name = rocpd_columns().find(sqlite3_column_name(row, column));
          if (name == rocpd_columns().end()) continue;
          text += (known.empty() ? "" : ",") + name->second;
          known.push_back(column);
        }
      }
      for (const int column : known)
        text += fmt::format("{}\"{}\"", column == known[0] ? '\n' : ',',
                            boost::replace_all_copy(cell(row, column), "\"", "\"\""));
      if (known.empty() || text.size() > kLargestFile.value)
        fail_at({file_}, "its view {} has no known column, or is past the limit of {}", view, to_string(kLargestFile));
    });
    return text;
  }

  // The GPU of that index, or else the first.
  MeasuredOn gpu(std::int64_t index) const {
    ProfiledKernel found;
    if (!has("rocpd_info_agent")) return {};
    query(fmt::format("SELECT name, json_extract(extdata, '$.cu_count') FROM rocpd_info_agent WHERE type = 'GPU' "
                      "ORDER BY absolute_index != {}, absolute_index LIMIT 1",
                      index),
          [&](sqlite3_stmt* row) { take_system_info(cell(row, 0), cell(row, 1), "", "", found); });
    return found.gpu;
  }

 private:
  static std::string cell(sqlite3_stmt* row, int column) {
    const auto* text = static_cast<const char*>(sqlite3_column_blob(row, column));
    return text == nullptr ? "" : std::string(text, sqlite3_column_bytes(row, column));
  }

  // SQLite's fuller message could quote the file's content.
  void require(bool holds) const {
    if (!holds)
      fail_at({file_}, "cannot be read as a rocpd database: {}", sqlite3_errstr(sqlite3_errcode(database_.get())));
  }

  // Returns the number of rows.
  std::size_t query(const std::string& sql, const std::function<void(sqlite3_stmt*)>& take) const {
    sqlite3_stmt* prepared = nullptr;
    require(sqlite3_prepare_v2(database_.get(), sql.c_str(), -1, &prepared, nullptr) == SQLITE_OK);
    const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement(prepared, sqlite3_finalize);
    for (std::size_t rows = 0;; ++rows) {
      const int status = sqlite3_step(prepared);
      if (status == SQLITE_DONE) return rows;
      require(status == SQLITE_ROW);
      take(prepared);
    }
  }

  std::string file_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_{nullptr, sqlite3_close};
};

}  // namespace

bool is_sqlite(const InputFile& file) { return file.text.starts_with("SQLite format 3"); }

ProfilePass rocpd_pass(const std::filesystem::path& path) {
  const Rocpd database(path);
  for (const char* view : {"counters_collection", "kernel_pmc_events", "kernels"}) {
    const std::string text = database.has(view) ? database.dispatches_in(view) : "";
    if (text.empty()) continue;
    CsvTable table = dispatch_table({path, text});
    MeasuredOn gpu = database.gpu(to_integer(table.text(table.rows().at(0), "GPU_ID")).value_or(-1));
    return {std::move(table), std::move(gpu)};
  }
  if (database.has("kernels"))
    fail_at({path.string()}, "is a rocpd database with no kernel in it; run rocprofv3 with --kernel-trace or --pmc");
  fail_at({path.string()}, "is an SQLite database, but not rocprofv3's: it has no view named kernels");
}

void read_rocpd(const InputFile& file, Measurements& into) {
  const auto [table, gpu] = rocpd_pass(file.path);
  DispatchSet dispatches;
  dispatches.add(table, file.name(), into.warnings);
  ProfiledKernel blank;
  std::tie(blank.gpu, blank.place.file) = std::pair(gpu, file.name());
  dispatches.finish(blank, into);
}

}  // namespace ringcast
