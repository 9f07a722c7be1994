tidings_layer(monitor USES cluster sink)
