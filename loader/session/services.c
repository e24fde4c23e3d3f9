#include "loader/session/services.h"

struct open_service {
	const struct service *service;
	void *state;
	struct open_service *next;
};

bool services_open(struct session *session)
{
	text_list parts = program_entries(&session->program, "uses");

	for (const struct service *const *row = session->options->services; *row; row++) {
		if (!text_list_has(&parts, (*row)->part) ||
		    ((*row)->is_set_up_once && session->was_detached))
			continue;
		struct open_service *open = arena_new(&session->arena, struct open_service);

		*open = (struct open_service){ .service = *row, .next = session->services };
		if ((*row)->open && !(*row)->open(session, &open->state))
			return false;
		session->services = open;
	}
	return true;
}

bool services_take(struct session *session, const struct record *record)
{
	for (struct open_service *open = session->services; open; open = open->next) {
		if (open->service->take && open->service->take(session, open->state, record))
			return true;
	}
	return false;
}

void services_finish(struct session *session)
{
	for (struct open_service *open = session->services; open; open = open->next) {
		if (open->service->finish)
			open->service->finish(session, open->state);
	}
}

void services_leave(struct session *session, struct buffer *note)
{
	for (struct open_service *open = session->services; open; open = open->next) {
		if (open->service->leave)
			open->service->leave(session, open->state, note);
	}
}

void services_close(struct session *session)
{
	for (struct open_service *open = session->services; open; open = open->next) {
		if (open->service->close)
			open->service->close(session, open->state);
	}
	session->services = NULL;
}
