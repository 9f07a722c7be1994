tidings_layer(sink USES window PACKAGES hiredis libcurl)

# rediss:// is possible only where hiredis was built with TLS.
pkg_check_modules(redis_tls QUIET IMPORTED_TARGET GLOBAL hiredis_ssl openssl)
if(redis_tls_FOUND)
  target_link_libraries(tidings_sink PUBLIC PkgConfig::redis_tls)
  target_compile_definitions(tidings_sink PUBLIC TIDINGS_REDIS_TLS)
endif()
