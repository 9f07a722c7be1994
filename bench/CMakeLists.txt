# Each file in drivers/ is a program that bench/run times.
add_custom_target(bench)

function(bench_driver name library)
  add_executable(${name} drivers/${name}.c)
  target_link_libraries(${name} PRIVATE ${library})
  add_dependencies(bench ${name})
endfunction()

bench_driver(bare_consumer PkgConfig::consumer_packages)
bench_driver(jansson_parse PkgConfig::index_packages)
bench_driver(query_driver tidings_index)
