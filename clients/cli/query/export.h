// A list of {entity, data} as JSON Lines or GeoJSON, in the forms that `import` reads.
#pragma once

#include "clients/cli/session.h"

void export_json_lines(Pool *pool, const cJSON *rows);
// Takes the option --geometry.
bool export_geojson(Session *session, const cJSON *rows);
