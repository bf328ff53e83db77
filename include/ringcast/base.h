// What every part of the ringcast library shares: its error, its version, and where its data is.
//
// The headers in this folder are the library's whole interface, and they include only the standard library.
// Any number of threads may predict at once. The caller is never forked, and may ignore SIGCHLD.
#pragma once

#include <stdexcept>
#include <string>

namespace ringcast {
inline namespace v1 {

// Bad input. The message is one line that names the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Such as "0.1.0".
std::string version();

// Names the folder that holds the shipped data; call it before any prediction. $RINGCAST_DATA still comes first.
void use_data_folder(const std::string& folder);

// find_package(ringcast) defines this, so that a program finds the data wherever the package was installed.
#ifdef RINGCAST_PACKAGE_DATA
inline const bool kUsesPackageData = (use_data_folder(RINGCAST_PACKAGE_DATA), true);
#endif

}  // namespace v1
}  // namespace ringcast
