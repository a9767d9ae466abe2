foreach(case ingests_every_attempt_once takes_no_commit_from_a_pull_request_event
             lists_past_the_cap waits_as_github_asks passes_over_expired_logs
             tries_a_damaged_download_again stops_when_refused_and_resumes
             stops_when_the_database_is_down refuses_wrong_usage)
  add_test(NAME Nightly.${case}
           COMMAND ${CMAKE_CURRENT_LIST_DIR}/nightly_test.sh $<TARGET_FILE:crashdb> ${case})
  set_tests_properties(Nightly.${case} PROPERTIES LABELS test_tools_nightly TIMEOUT 600)
endforeach()
