tidings_layer(api USES monitor PACKAGES libmicrohttpd)
include(web/embed.cmake)
