#include "loader/services/table.h"

const struct service *const all_services[] = {
	&stacks_service,
	&cgroup_service,
	&zone_service,
	&remote_service,
	&namespaces_service,
	&user_files_service,
	&namesakes_service,
	&input_char_service,
	&input_line_service,
	&containers_service,
	NULL, /* ends the list */
};
