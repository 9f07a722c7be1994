# NAME_fuzz.c is a libFuzzer target. It starts from the files in seeds/NAME/ or from seeds that it
# makes itself (fuzzing.h), and takes its tokens from NAME.dict if there is one. The inputs that it
# finds stay in the build directory.
set(TIDINGS_FUZZ_SECONDS 5 CACHE STRING "How long ctest runs each fuzzer")
set(seconds_an_input 30)

add_library(fuzz_support STATIC fuzzing.c calls.c samples.c)
target_link_libraries(fuzz_support PUBLIC test_support tidings_api)

add_custom_target(fuzzers)
file(GLOB sources CONFIGURE_DEPENDS *_fuzz.c)
foreach(source ${sources})
  get_filename_component(target ${source} NAME_WE)
  string(REGEX REPLACE "_fuzz$" "" name ${target})
  add_executable(${target} ${source})
  target_link_libraries(${target} PRIVATE fuzz_support)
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

target_link_options(socket_fuzz PRIVATE -Wl,--wrap=call_run)
