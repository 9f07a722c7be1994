tidings_layer(app USES api)
tidings_embed(tidings_app demo_templates demo/templates.ini)

add_executable(tidings main.c)
target_link_libraries(tidings PRIVATE tidings_app)
set_target_properties(tidings PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
