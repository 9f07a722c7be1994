tidings_layer(sink USES window PACKAGES hiredis libcurl openssl)
