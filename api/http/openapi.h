/* The OpenAPI 3.1 description, written from the commands' declarations. */
#pragma once

#define OPENAPI_PATH "/api/openapi.json"

/* New JSON text. */
char *openapi_describe(void);
