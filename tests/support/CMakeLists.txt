faultline_library(faultline_core_env GTest::gmock rapidcheck rapidcheck_gtest)
target_compile_definitions(faultline_tests_support PUBLIC
  FAULTLINE_SOURCE_DIR="${PROJECT_SOURCE_DIR}" FAULTLINE_BIN_DIR="${PROJECT_BINARY_DIR}/bin")
