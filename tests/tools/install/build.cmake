add_test(NAME Install.ProgramManualAndCompletion
         COMMAND ${CMAKE_CURRENT_LIST_DIR}/install_test.sh ${PROJECT_BINARY_DIR})
set_tests_properties(Install.ProgramManualAndCompletion PROPERTIES LABELS test_tools_install)
