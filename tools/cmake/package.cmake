# What `cmake --install` installs, and the Debian package that `cpack` makes of it.
include(GNUInstallDirs)

install(TARGETS crashdb)
install(PROGRAMS tools/nightly/crashdb-nightly TYPE BIN)
install(FILES README.md CHANGELOG.md TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright)
install(DIRECTORY docs TYPE DOC)
install(FILES tools/nightly/crashdb-nightly.service tools/nightly/crashdb-nightly.timer
        tools/nightly/workflow.yml DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples)

# Installs what `crashdb <command>` prints.
function(crashdb_install_output command folder name)
  set(file ${PROJECT_BINARY_DIR}/${command}.out)
  install(CODE "execute_process(COMMAND \"$<TARGET_FILE:crashdb>\" ${command}
                                OUTPUT_FILE \"${file}\" COMMAND_ERROR_IS_FATAL ANY)")
  install(FILES ${file} DESTINATION ${folder} RENAME ${name})
endfunction()
crashdb_install_output(manual ${CMAKE_INSTALL_MANDIR}/man1 crashdb.1)
crashdb_install_output(completion ${CMAKE_INSTALL_DATADIR}/bash-completion/completions crashdb)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The crashdb authors")
set(CPACK_PACKAGE_DESCRIPTION
    "From raw CI logs, crashdb tells which distinct crashes a project has,\nwhen each started, and which commit did it.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "git, postgresql")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "gh, jq")
include(CPack)
