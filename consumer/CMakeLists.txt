tidings_layer(consumer USES window PACKAGES rdkafka simdjson libarchive)
target_link_libraries(tidings_consumer PUBLIC csv)
