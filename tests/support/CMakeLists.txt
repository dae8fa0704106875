faultline_library(faultline_core_env GTest::gmock rapidcheck rapidcheck_gtest)
target_compile_definitions(faultline_tests_support PUBLIC
  FAULTLINE_SOURCE_DIR="${PROJECT_SOURCE_DIR}" FAULTLINE_BIN_DIR="${PROJECT_BINARY_DIR}/bin")
# Debian's RapidCheck uses std::aligned_storage, which clang reports though it is a system header.
target_compile_options(faultline_tests_support PUBLIC -Wno-deprecated-declarations)
