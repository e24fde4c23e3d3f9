/* Every service.  A new one is a file in this folder, and a row in table.c. */
#ifndef LOADER_SERVICES_TABLE_H
#define LOADER_SERVICES_TABLE_H

#include "loader/session/services.h"

extern const struct service cgroup_service, containers_service, namespaces_service;
extern const struct service stacks_service;
extern const struct service input_char_service, input_line_service;
extern const struct service zone_service;
extern const struct service remote_service;
extern const struct service user_files_service, namesakes_service;

/* What the run is limited to, or NULL: see common/system/containers.h. */
const char *session_scope(const struct session *session);

/* For session_options.services. */
extern const struct service *const all_services[];

#endif
