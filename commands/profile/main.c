/* stap-profile: takes a profile or reads a saved one, and shows it. */
#include "commands/profile/profiler.h"
#include "common/files/files.h"
#include "common/files/inputs.h"
#include "common/files/outputs.h"
#include "common/text/encoding.h"

#include <errno.h>
#include <stdio.h>
#include <fcntl.h>
#include <unistd.h>

#define HEAD_BYTES 256
#define MOST_SAVED_BYTES ((size_t)1 << 30)

/* So that a long run is not lost to a bad path.  The file is left as it was. */
static bool can_write(const struct job *job, const char *path)
{
	bool is_written_elsewhere = job->vm.wanted || job->remote.hosts.count;
	int claim; /* held to the end */

	if (!path)
		return true;
	if (!private_can_open(path))
		return complain("cannot write to %s: %m", path);
	return is_written_elsewhere || claim_output(path, &claim);
}

static bool check_outputs(const struct profiler *profiler)
{
	if (profiler->format == FORMAT_PPROF && !profiler->output && isatty(STDOUT_FILENO))
		return complain("pprof's format is binary; name a file with -o");
	if (profiler->from)
		note_input(profiler->from);
	vec_each(operand, &profiler->tool.operands)
		note_input(operand);
	if (profiler->output &&
	    (same_text(profiler->output, profiler->save) || input_at(profiler->output)))
		return complain("-o would overwrite the saved profile %s; choose another name",
				profiler->output);
	return can_write(&profiler->tool.job, profiler->output) &&
	       can_write(&profiler->tool.job, profiler->save);
}

static bool write_out(const char *path, const struct buffer *text)
{
	bool written = path ? private_write(path, text->data, text->length)
			    : write_fully(STDOUT_FILENO, text->data, text->length) &&
				       close(STDOUT_FILENO) == 0;

	return written || complain("cannot write to %s: %m", path ?: "standard output");
}

/* Of a file that does not start as a profile, only that start is read. */
static bool read_saved(const char *path, struct buffer *text)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	AUTO_BUFFER struct buffer bytes = { 0 };

	for (ssize_t got = 1; got > 0 && bytes.length < HEAD_BYTES; bytes.length += got)
		if (fd < 0 || (got = read(fd, buffer_reserve(&bytes, HEAD_BYTES), HEAD_BYTES)) < 0)
			return false;
	text_decode(text, bytes.data, bytes.length);
	if (!profile_starts(buffer_text(text)))
		return true;
	buffer_clear(text);
	if (!read_within(fd, MOST_SAVED_BYTES, &bytes))
		return false;
	text_decode(text, bytes.data, bytes.length);
	return true;
}

static bool load(const char *path, struct profile *profile)
{
	AUTO_BUFFER struct buffer text = { 0 };
	const char *warning;

	if (!read_saved(path, &text))
		return complain("cannot read %s: %s", path, input_fault());
	const char *fault = profile_load(profile, text.data, text.length, &warning);

	if (warning)
		caution("%s %s", path, warning);
	return !fault || complain("cannot read %s: %s", path, fault);
}

static bool save(const char *path, const struct profile *profile)
{
	AUTO_BUFFER struct buffer text = { 0 };

	profile_save(profile, &text);
	return write_out(path, &text);
}

/* A report has these in its heading.  The other formats have no place for them. */
static void mention_flaws(const struct profile *profile)
{
	uintmax_t all = 0, cut = 0, unmapped = 0;

	vec_each(count, &profile->counts) {
		const struct stack *stack = profile_stack(profile, count_index);

		all += count.samples;
		cut += stack->cut ? count.samples : 0;
		if (profile_frame(profile, stack->frames[0])->kind == FRAME_UNMAPPED)
			unmapped += count.samples;
	}
	if (!all || profile->lost || cut || unmapped)
		fprintf(stderr, "%s: %ju samples; %ju lost, %ju with no mapping, %ju cut stacks\n",
			program_invocation_short_name, all, (uintmax_t)profile->lost, unmapped,
			cut);
}

/* A session leaves signals blocked.  Those that ended it must not end us, but new ones may. */
static void heed_signals(const sigset_t *mask)
{
	sigset_t all;

	sigfillset(&all);
	while (sigtimedwait(&all, NULL, &(struct timespec){ 0 }) > 0)
		;
	sigprocmask(SIG_SETMASK, mask, NULL);
}

static void do_nothing(int signal)
{
	(void)signal;
}

static bool show(const struct profiler *profiler, const struct view *view, const sigset_t *mask)
{
	static void (*const renderers[])(const struct view *, struct buffer *) = {
		[FORMAT_REPORT] = render_report,
		[FORMAT_FOLDED] = render_folded,
		[FORMAT_SVG] = render_flame_graph,
		[FORMAT_PPROF] = render_pprof,
	};
	AUTO_BUFFER struct buffer text = { 0 };

	if (view->before && profiler->format == FORMAT_REPORT)
		render_difference(view, &text);
	else
		renderers[profiler->format](view, &text);
	if (profiler->format != FORMAT_REPORT && !profiler->tool.run.quiet)
		mention_flaws(view->profile);
	heed_signals(mask);
	return write_out(profiler->output, &text);
}

static int run(struct profiler *profiler, struct profile *before, struct profile *profile)
{
	const char **operands = profiler->tool.operands.items;
	struct view view = { profile, profiler->diff ? before : NULL, profiler->with_lines,
			     profiler->threshold };
	sigset_t mask;
	int status = 0;

	sigprocmask(SIG_SETMASK, NULL, &mask);
	if (profiler->diff) {
		if (!load(operands[0], before) || !load(operands[1], profile))
			return 1;
		if (!same_text(path_unit(before), path_unit(profile)))
			return !complain("only one of %s and %s was taken with --off-cpu, so they "
					 "cannot be compared",
					 operands[0], operands[1]);
	} else if (profiler->from) {
		if (!load(profiler->from, profile))
			return 1;
	} else {
		/* It may come before there is anything to pause. */
		signal(SIGUSR1, do_nothing);
		status = profiler_run(profiler, profile);
	}
	if (!profile->events.count)
		return status;
	bool saved = !profiler->save || save(profiler->save, profile);

	return show(profiler, &view, &mask) && saved ? status : 1;
}

int main(int argc, char **argv)
{
	struct profile before = { 0 }, profile = { 0 };
	struct arena arena = { 0 };
	struct profiler profiler;
	int status = profiler_read_flags(&profiler, &arena, argc, argv) && check_outputs(&profiler)
			     ? run(&profiler, &before, &profile)
			     : 1;

	profile_free(&before);
	profile_free(&profile);
	arena_free(&arena);
	return status;
}
