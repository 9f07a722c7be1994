tidings_layer(api USES consumer sink PACKAGES libmicrohttpd)
include(web/embed.cmake)
