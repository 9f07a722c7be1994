tidings_layer(consumer USES window PACKAGES rdkafka simdjson libarchive zlib libxml-2.0 libcurl)
