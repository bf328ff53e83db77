// ringcast._core: makes the calls of calls.h without the GIL, and lets Ctrl-C end them.
#include <pybind11/pybind11.h>

#include <nlohmann/json.hpp>
#include <shared_mutex>

#include "include/ringcast/base.h"
#include "python/calls.h"
#include "sim/api/specs.h"
#include "sim/core/interruption.h"
#include "sim/core/text.h"

namespace ringcast {
namespace {

namespace py = pybind11;

// A daemon thread must have left the library before the process destroys its statics.
std::shared_timed_mutex calls_in_progress;
std::atomic<bool> is_exiting = false;

void end_all_calls() {
  is_exiting = true;
  const py::gil_scoped_release released;
  // One may wait for a pipe, or have been left behind by a fork.
  const std::unique_lock all_ended(calls_in_progress, std::chrono::seconds(10));
}

// Only the main thread runs signal handlers. One that raises leaves its exception set.
std::function<bool()> interruption_by_signal(bool is_main_thread) {
  return [is_main_thread, next = std::chrono::steady_clock::now() + kLongestWait]() mutable {
    if (!is_main_thread) return is_exiting.load();
    if (std::chrono::steady_clock::now() < next) return false;
    const py::gil_scoped_acquire held;
    next = std::chrono::steady_clock::now() + kLongestWait;
    return PyErr_CheckSignals() != 0;
  };
}

// Gives the report and no error, or the reverse. Both are bytes, since a message may quote a file in any encoding.
template <std::string (*Call)(const JsonView&)>
py::tuple without_gil(const std::string& name, const std::string& arguments, bool is_main_thread) {
  std::string report, error;
  // Not a scope's guard: Python ends a daemon thread by unwinding it from here, which a destructor would not allow.
  PyThreadState* thread = PyEval_SaveThread();
  try {
    const std::shared_lock in_progress(calls_in_progress);
    const InterruptionScope scope(interruption_by_signal(is_main_thread));
    check_interruption();
    report = with_public_errors([&] { return Call({parse_json(arguments, name), name}); });
  } catch (const Interrupted&) {
    report.clear();
  } catch (const Error& failure) {
    error = printable(failure.what());
  } catch (const std::exception& failure) {
    error = "internal error: " + printable(failure_text(failure));
  }
  PyEval_RestoreThread(thread);
  if (PyErr_Occurred() == nullptr && report.empty() && error.empty()) PyErr_SetNone(PyExc_SystemExit);
  if (PyErr_Occurred() != nullptr) throw py::error_already_set();
  return py::make_tuple(py::bytes(report), py::bytes(error));
}

}  // namespace

PYBIND11_MODULE(_core, module) {
  module.def("predict", without_gil<predict_for_python>);
  module.def("kernel", without_gil<kernel_for_python>);
  module.def("run", without_gil<run_for_python>);
  module.def("diagnose", without_gil<diagnose_for_python>);
  module.def("calibrate", without_gil<calibrate_for_python>);
  module.def("tune", without_gil<tune_for_python>);
  module.def("end_all_calls", end_all_calls);
  module.def("use_data_folder", use_data_folder);
  module.attr("version") = version();
  module.attr("data_from_module") = RINGCAST_DATA_FROM_MODULE;
}

}  // namespace ringcast
