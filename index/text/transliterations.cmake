find_program(UCONV uconv REQUIRED DOC "ICU's uconv, from the package icu-devtools")
set(script ${CMAKE_CURRENT_LIST_DIR}/write_transliterations.cmake)
set(tables ${CMAKE_CURRENT_BINARY_DIR}/transliterations.c)
add_custom_command(
  OUTPUT ${tables}
  COMMAND ${CMAKE_COMMAND} -DUCONV=${UCONV} -DOUTPUT=${tables} -P ${script}
  DEPENDS ${script} ${UCONV}
  VERBATIM)
target_sources(tidings_index PRIVATE ${tables})
