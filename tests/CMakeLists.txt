# tests/LAYER/**/NAME_test.c is a cmocka program linked with that layer and with tests/support/.
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support})
target_link_libraries(test_support PUBLIC tidings_window PkgConfig::cmocka)

file(GLOB_RECURSE tests RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *_test.c)
foreach(source ${tests})
  get_filename_component(name ${source} NAME_WE)
  string(REGEX MATCH "^[a-z]+" layer ${source})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support tidings_${layer})
  target_compile_definitions(${name} PRIVATE TESTS_DIRECTORY="${CMAKE_CURRENT_SOURCE_DIR}")
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES LABELS ${layer})
endforeach()
