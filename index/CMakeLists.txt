tidings_layer(index USES base PACKAGES icu-uc jansson libzstd libxxhash libxml-2.0)
target_link_libraries(tidings_index PUBLIC stemmer)
include(tone/embed.cmake)
include(query/support/embed.cmake)
