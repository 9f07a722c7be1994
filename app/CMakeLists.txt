tidings_layer(app USES api)
tidings_embed(tidings_app demo_phrasebook demo/phrasebook.ini)
