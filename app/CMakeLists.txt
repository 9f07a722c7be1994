tidings_layer(app USES api)
