tidings_layer(cluster USES consumer PACKAGES libcurl)
