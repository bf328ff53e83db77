// Walks a file in the Trace Event format one event at a time, without building its document.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace ringcast {

// The members of one object as text, with those of "args" among them. A list reads as "[[2,3],[4]]".
class TraceRecord {
 public:
  // Empty if there is no such member.
  std::string_view operator[](std::string_view key) const;
  // Absent, not a number or not finite gives NaN.
  double number(std::string_view key) const;

  void clear() { used_ = 0; }
  std::string& add(std::string_view key);

 private:
  // Their storage is kept from one record to the next.
  std::vector<std::pair<std::string, std::string>> members_;
  std::size_t used_ = 0;
};

// Calls `visit` with each object of the lists "traceEvents", "deviceProperties" and "pg_config", and with the object
// "distributedInfo", under that name. A file that is a bare list is all events.
void walk_trace(std::string_view text, const std::string& file,
                const std::function<void(std::string_view section, const TraceRecord& record)>& visit);

}  // namespace ringcast
