find_package(Boost REQUIRED CONFIG)
find_package(CLI11 REQUIRED)
find_package(Eigen3 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(pugixml REQUIRED)
find_package(Threads REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(ZLIB REQUIRED)
find_library(RINGCAST_CSV csv REQUIRED)
find_library(RINGCAST_SIMGRID simgrid REQUIRED)

set(RINGCAST_LIBRARIES Boost::headers Eigen3::Eigen fmt::fmt nlohmann_json::nlohmann_json pugixml yaml-cpp ZLIB::ZLIB
                       Threads::Threads ${RINGCAST_CSV})
