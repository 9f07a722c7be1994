# NAME_fuzz.c is a libFuzzer target. It starts from the files in seeds/NAME/ and takes its tokens
# from NAME.dict, where those exist. What it finds stays in the build directory.
set(TIDINGS_FUZZ_SECONDS 5 CACHE STRING "How long ctest runs each fuzzer")
set(seconds_an_input 30)

add_custom_target(fuzzers)
file(GLOB sources CONFIGURE_DEPENDS *_fuzz.c)
foreach(source ${sources})
  get_filename_component(target ${source} NAME_WE)
  string(REGEX REPLACE "_fuzz$" "" name ${target})
  add_executable(${target} ${source})
  target_link_libraries(${target} PRIVATE test_support tidings_api)
  target_link_options(${target} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers ${target})

  set(corpus ${CMAKE_CURRENT_BINARY_DIR}/corpus/${name})
  file(MAKE_DIRECTORY ${corpus})
  file(GLOB seeds CONFIGURE_DEPENDS seeds/${name})
  file(GLOB dictionary CONFIGURE_DEPENDS ${name}.dict)
  list(TRANSFORM dictionary PREPEND -dict=)
  add_test(NAME ${target}
           COMMAND ${target} -seed=1 -verbosity=0 -max_total_time=${TIDINGS_FUZZ_SECONDS}
                   -timeout=${seconds_an_input} ${dictionary} ${corpus} ${seeds})
  set_property(TEST ${target} PROPERTY LABELS fuzz)
endforeach()
