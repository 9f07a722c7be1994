tidings_layer(base PACKAGES glib-2.0)
