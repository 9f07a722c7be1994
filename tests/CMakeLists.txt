pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support})
target_link_libraries(test_support PUBLIC tidings_window PkgConfig::cmocka)

# What ThreadSanitizer must know about uninstrumented libraries is linked into every program, the
# product's included, so that each runs without options.
add_library(thread_sanitizer_support OBJECT EXCLUDE_FROM_ALL
            support/sanitizer/c11_threads.c support/sanitizer/suppressions.c)
if(TIDINGS_SANITIZE MATCHES thread)
  link_libraries(thread_sanitizer_support)
  target_link_libraries(tidings PRIVATE thread_sanitizer_support)
endif()

# add_unit_test(NAME PROGRAM LABELS [ENVIRONMENT])
function(add_unit_test name program labels)
  add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/unit $<TARGET_FILE:${program}>)
  set_tests_properties(${name} PROPERTIES LABELS "${labels}" ENVIRONMENT "${ARGN}"
                                          SKIP_RETURN_CODE 77)
endfunction()

# tests/LAYER/**/NAME_test.c is a cmocka program linked with that layer and with tests/support/.
add_custom_target(unit_tests)
add_custom_target(threaded_tests)
list(TRANSFORM TIDINGS_LAYERS APPEND /*_test.c OUTPUT_VARIABLE patterns)
file(GLOB_RECURSE tests RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS ${patterns})
foreach(source ${tests})
  get_filename_component(name ${source} NAME_WE)
  string(REGEX MATCH "^[a-z]+" layer ${source})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support tidings_${layer})
  target_compile_definitions(${name} PRIVATE TESTS_DIRECTORY="${CMAKE_CURRENT_SOURCE_DIR}")

  set(labels unit)
  add_dependencies(unit_tests ${name})
  # The tests in these folders start no threads.
  if(NOT source MATCHES "^index/(text|segment|time|tone)/")
    list(APPEND labels threaded)
    add_dependencies(threaded_tests ${name})
  endif()

  # The AVX-512 run is a test of its own, so that a processor without it skips nothing else.
  file(STRINGS ${source} has_vector_code REGEX run_with_and_without_512)
  if(has_vector_code)
    add_unit_test(${name} ${name} "${labels}" TEST_VECTORS=plain)
    add_unit_test(${name}_avx512 ${name} "${labels}" TEST_VECTORS=avx512)
  else()
    add_unit_test(${name} ${name} "${labels}")
  endif()
endforeach()

if(TIDINGS_FUZZ)
  add_subdirectory(fuzz)
endif()
