tidings_layer(consumer USES window PACKAGES rdkafka simdjson libarchive zlib)
