tidings_layer(window USES index)
