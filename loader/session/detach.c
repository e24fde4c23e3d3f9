#include "loader/session/detach.h"

#include "loader/backends/backends.h"
#include "loader/session/report.h"
#include "loader/session/services.h"
#include "loader/session/stream.h"

#include <stdio.h>
#include <string.h>

/* Without what an earlier loader added to it. */
static void add_manifest(const struct session *session, struct buffer *note)
{
	const char *text = session->program.manifest_text;

	buffer_add(note, text, (strstr(text, "\nloader ") ?: strchr(text, '\0')) - text);
	if (!ends_with(buffer_text(note), "\n"))
		buffer_add_char(note, '\n');
}

bool detach_leave(struct session *session)
{
	AUTO_BUFFER struct buffer note = { 0 };

	add_manifest(session, &note);
	manifest_add(&note, "loader", "records",
		     arena_printf(&session->arena, "%llu", (u64)session->delivered),
		     arena_printf(&session->arena, "%llu", session->status.overwritten), NULL);
	services_leave(session, &note);
	session->was_detached = true;
	session->detached = session->program.backend->detach(&session->program, &note);
	return session->detached || complain("cannot detach from %s: %m", session->program.name);
}

static uint64_t number_in(const text_list *entry, uint32_t index)
{
	int64_t number;

	return parse_integer(manifest_field(entry, index), &number) ? number : 0;
}

bool detach_rejoin(struct session *session)
{
	if (!session->program.backend->rejoin(&session->program))
		return false;
	session->detached = session->was_detached = true;
	vec_each(entry, &session->program.manifest.entries) {
		if (!same_text(manifest_field(&entry, 0), "loader") ||
		    !same_text(manifest_field(&entry, 1), "records"))
			continue;
		session->delivered = number_in(&entry, 2);
		session->status.overwritten = number_in(&entry, 3);
	}
	return true;
}

bool detach_resume(struct session *session)
{
	size_t size = sizeof(struct stp_exchange) + session->program.ring_count * sizeof(u64);
	struct stp_exchange *tails = arena_alloc(&session->arena, size);
	uint64_t known = session->status.overwritten;

	if (!session->program.backend->resume(&session->program, tails))
		return complain("cannot attach to module %s: %m", session->program.name);
	session->detached = false;
	if (program_status(&session->program, &session->status))
		report_absence(session, session->status.overwritten - known);
	session->stream = stream_open(session, tails);
	return session->stream != NULL;
}

void detach_announce(const struct session *session)
{
	const char *name = session->program.name;

	fprintf(stderr, "The %s %s goes on alone. To attach to it, type \"staprun -A %s\"\n",
		session->program.backend->noun, name, name);
	if (session->options->mode == SESSION_LOAD)
		puts(name);
}

bool detach_delete(const char *pattern)
{
	return backend_for(pattern)->remove(pattern);
}
