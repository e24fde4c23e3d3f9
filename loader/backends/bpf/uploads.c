/* Uploads to the parts of the runtime.  Some of what a module does with them is the loader's work.
 */
#include "loader/backends/bpf/run.h"

#include <errno.h>
#include <string.h>

int64_t tell_part(struct bpf_run *run, const char *part, const void *data, size_t size,
		  struct buffer *reply)
{
	AUTO_BUFFER struct buffer mail = { 0 };

	buffer_add_text(&mail, part);
	do
		buffer_add_char(&mail, '\0');
	while (mail.length % 8);
	int64_t arguments[] = { (int64_t)size, (int64_t)mail.length };

	buffer_add(&mail, data, size);
	return ask_with_mail(run, STP_BPF_UPLOAD, arguments, &mail, reply);
}

int64_t ask_part(struct bpf_run *run, const char *part, struct stp_bpf_question question,
		 const void *more, size_t size, struct buffer *reply)
{
	AUTO_BUFFER struct buffer data = { 0 };

	buffer_add(&data, &question, sizeof(question));
	if (size)
		buffer_add(&data, more, size);
	return tell_part(run, part, data.data, data.length, reply);
}

uint64_t ask_for_word(struct bpf_run *run, const char *part, struct stp_bpf_question question)
{
	AUTO_BUFFER struct buffer reply = { 0 };
	uint64_t word = 0;

	if (ask_part(run, part, question, NULL, 0, &reply) == sizeof(word))
		memcpy(&word, reply.data, sizeof(word));
	return word;
}

static int take_input(struct bpf_run *run, const void *data, size_t size)
{
	HOLD_LOCK(run);

	if (size > header_of(run)->errand_size)
		return -E2BIG;
	memcpy(heap_at(run, header_of(run)->errand_room), data, size);
	return (int)run_errand(run, STP_BPF_INPUT, size);
}

bool upload_to_part(struct program *program, const char *part, const void *data, size_t size)
{
	static const struct {
		const char *part;
		int (*take)(struct bpf_run *run, const void *data, size_t size);
	} takers[] = {
		{ "objects", take_object_request }, { "perf", take_perf_request },
		{ "user_files", take_user_file },   { "input_char", take_input },
		{ "input_line", take_input },
	};
	size_t i = 0;

	while (i < ARRAY_SIZE(takers) && !same_text(takers[i].part, part))
		i++;
	errno = -(i < ARRAY_SIZE(takers) ? takers[i].take(run_of(program), data, size)
					 : (int)tell_part(run_of(program), part, data, size, NULL));
	return !errno;
}
