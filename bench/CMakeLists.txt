# Each file in drivers/ is a program that bench/run times.
add_custom_target(bench)

function(bench_driver name library)
  add_executable(${name} drivers/${name}.c)
  target_link_libraries(${name} PRIVATE ${library})
  add_dependencies(bench ${name})
endfunction()

bench_driver(bare_consumer tidings_consumer)
bench_driver(jansson_parse tidings_index)
bench_driver(query_driver tidings_index)
