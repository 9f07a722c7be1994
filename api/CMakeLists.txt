tidings_layer(api USES cluster sink PACKAGES libmicrohttpd)
include(web/embed.cmake)
