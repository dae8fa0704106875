faultline_library(faultline_sim_check faultline_sim_page faultline_sim_scenario absl::strings
                  nlohmann_json::nlohmann_json)
