find_file(DYGRAPHS dygraph.min.js PATH_SUFFIXES share/javascript/dygraphs NO_CMAKE_FIND_ROOT_PATH
          DOC "The chart library")
if(NOT DYGRAPHS)
  message(FATAL_ERROR "dygraph.min.js is missing: install the package libjs-dygraphs, "
                      "or give its path with -DDYGRAPHS=FILE")
endif()

file(GLOB pages CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/static/*)
set(listing "")
foreach(page ${pages} ${DYGRAPHS})
  get_filename_component(name ${page} NAME)
  string(MAKE_C_IDENTIFIER web_${name} symbol)
  tidings_embed(tidings_api ${symbol} ${page})
  string(APPEND listing "ASSET(${symbol}, \"/${name}\")\n")
endforeach()
file(CONFIGURE OUTPUT web_assets.inc CONTENT "${listing}")
target_include_directories(tidings_api PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
