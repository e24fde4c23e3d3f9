/* What the user is told when a recording ends. */
#include "commands/record/recorder.h"

#include <inttypes.h>
#include <stdio.h>

/* What an event takes in a buffer besides its data: its time, two headers and some padding. */
#define RECORD_OVERHEAD 28

static const char *size_text(char room[32], uint64_t bytes)
{
	static const char units[] = "KMG";
	size_t unit = 0;

	for (bytes >>= 10; bytes >= 1024 && units[unit + 1]; bytes >>= 10)
		unit++;
	snprintf(room, 32, "%" PRIu64 "%c", bytes, units[unit]);
	return room;
}

/* One that would have held the longest run of lost events as well. */
static uint64_t size_to_use(const struct recorder *r, uint64_t events, uint64_t longest_gap)
{
	uint64_t size = r->session->program.buffer_size;
	uint64_t each = RECORD_OVERHEAD + (events ? r->record_bytes / events : 0);
	uint64_t wanted = size + longest_gap * each;

	while (size < wanted && size < STP_MOST_BUFFER)
		size *= 2;
	return size;
}

static void report_discards(const struct recorder *r, uint64_t events)
{
	const struct session *session = r->session;
	uint64_t longest_gap = 0;
	char now[32];
	char better[32];

	for (uint32_t i = 0; r->cpus && i < session->program.cpu_limit; i++) {
		const struct cpu_loss *cpu = &r->cpus[i];

		if (cpu->discarded)
			fprintf(stderr,
				"WARNING: CPU %u: %" PRIu64 " of %" PRIu64
				" events were discarded\n",
				i, cpu->discarded, cpu->events + cpu->discarded);
		if (cpu->longest_gap > longest_gap)
			longest_gap = cpu->longest_gap;
	}
	size_text(now, session->program.buffer_size);
	if (session->status.dropped_large)
		fprintf(stderr,
			"WARNING: %llu of those could each fill over half of a buffer of %s; raise "
			"--buffer-size\n",
			session->status.dropped_large, now);
	if (session->status.dropped_full && session->program.buffer_size >= STP_MOST_BUFFER)
		fprintf(stderr, "WARNING: the buffers were full; record less, as with --filter\n");
	else if (session->status.dropped_full)
		fprintf(stderr,
			"WARNING: a buffer of %s was full; use --buffer-size %s, or record less\n",
			now, size_text(better, size_to_use(r, events, longest_gap)));
}

void recorder_summarise(const struct recorder *r)
{
	const struct stp_status *status = &r->session->status;
	uint64_t events = 0;

	for (uint32_t i = 0; r->cpus && i < r->session->program.cpu_limit; i++)
		events += r->cpus[i].events;
	if (!r->options.snapshot_size) {
		fprintf(stderr,
			"stap-record: %" PRIu64 " events in %s (%" PRIu64
			" bytes), %llu discarded\n",
			r->written, r->options.shown_folder, r->bytes,
			status->dropped_full + status->dropped_large);
		if (events > r->written)
			fprintf(stderr, "WARNING: %" PRIu64 " more events could not be written\n",
				events - r->written);
	}
	if (r->files_removed)
		fprintf(stderr, "stap-record: --rotate removed the %u oldest files\n",
			r->files_removed);
	report_discards(r, events);
	if (status->suppressed_errors)
		fprintf(stderr,
			"WARNING: %llu hits made no event, because reading a field or the filter "
			"failed; see why with -DMAXERRORS=0\n",
			status->suppressed_errors);
}
