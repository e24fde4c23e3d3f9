#include "loader/output/bulk.h"

#include "common/files/outputs.h"
#include "common/formats/bulk.h"
#include "common/system/process.h"

#include <fcntl.h>

static const char *name_of(struct bulk_sink *bulk, struct arena *arena, uint32_t cpu)
{
	return arena_printf(arena, "%s%s%u", bulk->stem ?: "stpd", bulk->stem ? "_" : "_cpu", cpu);
}

static bool open_files(struct record_sink *sink)
{
	struct bulk_sink *bulk = (struct bulk_sink *)sink;
	struct session *session = bulk->text.session;

	allow_many_files();
	for (uint32_t cpu = 0; cpu < session->program.cpu_limit; cpu++) {
		const char *name = name_of(bulk, &session->arena, cpu);
		FILE *file = spares_inputs(name)
				     ? fdopen(private_open(name, O_WRONLY | O_TRUNC), "w")
				     : NULL;

		if (!file)
			return complain("cannot open %s for the output: %m", name);
		vec_push(&session->arena, &bulk->files, file);
	}
	return true;
}

static void check(struct bulk_sink *bulk, uint32_t cpu, bool succeeded)
{
	if (succeeded || bulk->is_broken)
		return;
	complain("cannot write to %s: %m; ending the run", name_of(bulk, &bulk->text.arena, cpu));
	bulk->is_broken = true;
	session_fail(bulk->text.session);
}

static void take_record(struct record_sink *sink, const struct record *record)
{
	struct bulk_sink *bulk = (struct bulk_sink *)sink;
	struct buffer *text = &bulk->text.output.pending;

	bulk->plain.take(sink, record);
	if (!text->length || !bulk->files.count)
		return;
	uint32_t cpu = record->cpu < bulk->files.count ? record->cpu : 0;
	struct bulk_header header = { BULK_MARK, ++bulk->sequence, text->length };

	check(bulk, cpu,
	      fwrite(&header, sizeof(header), 1, bulk->files.items[cpu]) &&
		      fwrite(text->data, text->length, 1, bulk->files.items[cpu]));
	buffer_clear(text);
}

static void flush_files(struct record_sink *sink)
{
	struct bulk_sink *bulk = (struct bulk_sink *)sink;

	for (uint32_t cpu = 0; bulk->sequence && cpu < bulk->files.count; cpu++)
		check(bulk, cpu, fflush(bulk->files.items[cpu]) == 0);
}

static bool close_files(struct record_sink *sink)
{
	struct bulk_sink *bulk = (struct bulk_sink *)sink;

	vec_each(file, &bulk->files)
		check(bulk, file_index, fclose(file) == 0);
	return bulk->plain.close(sink) && !bulk->is_broken;
}

struct record_sink *bulk_sink_init(struct bulk_sink *bulk, const char *path)
{
	*bulk = (struct bulk_sink){ .stem = path };
	struct record_sink *sink = text_sink_init(&bulk->text, &(struct output_options){ 0 });

	bulk->plain = *sink;
	bulk->text.is_diverted = true;
	sink->ready = open_files;
	sink->take = take_record;
	sink->take_span = NULL;
	sink->flush = flush_files;
	sink->close = close_files;
	return sink;
}
