# Lets `target` include "<folder>/...". The source root is never on the include path, so a folder
# sees only the folders that it links to, and the order of the layers holds at compile time.
#
# The folder's data files become string literals: `#include "embedded/signature/rules.toml.inc"`.
function(crashdb_expose target folder scope)
  set(root ${PROJECT_BINARY_DIR}/include/${folder})
  file(MAKE_DIRECTORY ${root})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${root}/${folder} SYMBOLIC)
  target_include_directories(${target} ${scope} ${root})

  file(GLOB_RECURSE data CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
       ${folder}/*.sql ${folder}/*.toml ${folder}/*.html ${folder}/*.css ${folder}/*.js)
  list(FILTER data EXCLUDE REGEX "node_modules|^tests/")
  foreach(name IN LISTS data)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${name})
    file(READ ${name} text)
    file(CONFIGURE OUTPUT ${root}/embedded/${name}.inc CONTENT "R\"embedded(@text@)embedded\"\n" @ONLY)
  endforeach()
endfunction()

# Builds every source file below `folder` as the library crashdb_<folder>, linked to ARGN.
function(crashdb_layer folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cc)
  add_library(crashdb_${folder} STATIC ${sources})
  crashdb_expose(crashdb_${folder} ${folder} PUBLIC)
  target_link_libraries(crashdb_${folder} ${ARGN})
endfunction()
