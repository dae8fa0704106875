cmake_minimum_required(VERSION 4.4)
project(store CXX)
find_package(faultline REQUIRED)

add_executable(store store.cc)
target_link_libraries(store PRIVATE faultline::main)

enable_testing()
faultline_add_scenario_tests(store scenarios)
