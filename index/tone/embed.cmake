tidings_embed(tidings_index tone_english ${CMAKE_CURRENT_LIST_DIR}/english.bin)
tidings_embed(tidings_index tone_chinese ${CMAKE_CURRENT_LIST_DIR}/chinese.bin)

# Training reads text through this program, so that it sees exactly what the network sees.
add_executable(tone_terms EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/training/tone_terms.c)
target_link_libraries(tone_terms PRIVATE tidings_index)
