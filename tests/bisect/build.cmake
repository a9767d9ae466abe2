add_test(NAME BisectOnSlurm
         COMMAND ${CMAKE_CURRENT_LIST_DIR}/slurm_test.sh $<TARGET_FILE:crashdb>)
set_tests_properties(BisectOnSlurm PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
