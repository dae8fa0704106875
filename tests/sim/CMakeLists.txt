# The parts that make up a run share one program, as they share the toy system.
faultline_test(faultline_sim_report faultline_sim_shrink faultline_tests_toy)
