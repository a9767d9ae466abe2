add_test(NAME Report.PageInChromium
         COMMAND ${CMAKE_CURRENT_LIST_DIR}/page_test.sh $<TARGET_FILE:crashdb>)
set_tests_properties(Report.PageInChromium PROPERTIES LABELS test_tools_report TIMEOUT 600
                     SKIP_RETURN_CODE 77)
