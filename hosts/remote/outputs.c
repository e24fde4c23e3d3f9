/* Where the files that hosts write are put on this machine. */
#include "common/files/files.h"
#include "common/files/outputs.h"
#include "hosts/remote/fleet.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FOLDER_NAME "folder"

/* The agent does not look for hidden files, so dots at the start are no part of a name there. */
static const char *name_in(const char *path)
{
	const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;

	return name + strspn(name, ".");
}

const char *remote_output_path(struct arena *arena, const struct remote_options *options,
			       const struct remote_output *output, uint32_t host)
{
	const char *path = output->path, *label = options->hosts.items[host].label;
	const char *ending = strrchr(name_in(path), '.') ?: path + strlen(path);

	if (options->hosts.count == 1)
		return path;
	if (output->is_folder)
		return arena_printf(arena, "%s%s%s", path, ends_with(path, "/") ? "" : "/", label);
	return arena_printf(arena, "%.*s.%s%s", (int)(ending - path), path, label, ending);
}

const char *output_name(struct arena *arena, const struct remote_options *options,
			const struct remote_output *output, uint32_t host)
{
	return output->is_folder ? FOLDER_NAME
				 : name_in(remote_output_path(arena, options, output, host));
}

/* So that a long run is not lost to a bad path. */
static bool can_write(struct arena *arena, const char *path, bool is_folder)
{
	char *place = arena_strdup(arena, path);
	struct stat status;

	if (stat(path, &status) != 0) {
		do
			place = dirname(place);
		while (is_folder && !file_exists(place) && errno == ENOENT &&
		       !same_text(place, "."));
		place = arena_printf(arena, "%s/.", place);
	} else if (is_folder ? !S_ISDIR(status.st_mode) : !S_ISREG(status.st_mode)) {
		return complain("a host's output cannot go to %s, which is not a %s", path,
				is_folder
					? "folder"
					: "plain file; name one, or redirect the standard output");
	}
	return access(place, W_OK) == 0 || complain("cannot write to %s: %m", path);
}

const char *remote_add_output(struct arena *arena, struct remote_options *options,
			      struct remote_output output)
{
	if (is_own_stream(output.path) && !output.is_folder)
		return output.path;
	if (!output.is_folder && !*name_in(output.path)) {
		complain("%s is a folder; name a file for the output", output.path);
		return NULL;
	}
	for (uint32_t i = 0; i < options->hosts.count; i++)
		if (!can_write(arena, remote_output_path(arena, options, &output, i),
			       output.is_folder))
			return NULL;

	/* The word is known by its address, which no other word then has. */
	output.path = arena_strdup(arena, output.path);
	vec_push(arena, &options->outputs, output);
	return output.path;
}

bool outputs_claim(struct fleet *fleet)
{
	vec_each(output, &fleet->options->outputs) {
		int claim;

		if (output.is_folder && !claim_output(output.path, &claim))
			return false;
		for (uint32_t i = 0; !output.is_folder && i < fleet->count; i++) {
			const char *path =
				remote_output_path(fleet->arena, fleet->options, &output, i);

			if (!claim_dated_output(path, output.is_rotated))
				return false;
			if (output.is_rotated)
				rotation_open(&fleet->hosts[i].rotation, path, output.kept_files);
		}
	}
	return true;
}

/* The name itself, or what strftime() and rotation make of it. */
static bool is_made_from(const char *name, const char *wanted)
{
	AUTO_BUFFER struct buffer pattern = { 0 };

	for (const char *at = wanted; *at; at++) {
		if (*at != '%') {
			buffer_printf(&pattern, "\\%c", *at);
			continue;
		}
		buffer_add_char(&pattern, '*');
		at += strspn(at + 1, "_-^#EO0123456789");
		at += at[1] != '\0';
	}
	buffer_add_text(&pattern, "?(.+([0-9]))");
	return fnmatch(pattern.data, name, FNM_EXTMATCH | FNM_PATHNAME | FNM_PERIOD) == 0;
}

/* NULL if that is no file of the output: a host must not be able to write anywhere else. */
static char *place_of(struct arena *arena, const char *path, bool is_folder, const char *name)
{
	const char *wanted = name_in(path);

	if (!is_folder)
		return is_made_from(name, wanted)
			       ? arena_printf(arena, "%.*s%s", (int)(wanted - path), path, name)
			       : NULL;
	if (!starts_with(name, FOLDER_NAME "/") || strstr(name, "/."))
		return NULL;
	return arena_printf(arena, "%s%s", path, name + strlen(FOLDER_NAME));
}

/* A host counts its files from 0, and removes its own oldest.  Here they follow an earlier run's.
 */
static const char *renumber(struct arena *arena, struct host *host, const char *place)
{
	struct rotation *rotation = &host->rotation;
	const char *dot = strrchr(place, '.');
	int64_t number;

	if (!dot || !parse_integer(dot + 1, &number) || number < 0)
		return place;
	while (host->files_made <= (uint64_t)number && host->files_made < rotation->count)
		rotation_keep(rotation, rotation->first + host->files_made++, NULL);
	return arena_printf(arena, "%.*s.%ju", (int)(dot - place), place,
			    (uintmax_t)rotation->first + number);
}

static bool change_file(uint32_t kind, const char *path, const char *rest, size_t length)
{
	if (kind == WIRE_FILE_GONE)
		return unlink(path) == 0 || errno == ENOENT;
	if (kind == WIRE_FILE_CUT) {
		AUTO_FREE char *size = xasprintf("%.*s", (int)length, rest);

		return truncate(path, strtoll(size, NULL, 10)) == 0;
	}
	int how = kind == WIRE_FILE_NEW ? O_TRUNC : O_APPEND;
	int fd = private_open(path, O_WRONLY | how);

	if (fd >= 0 && write_fully(fd, rest, length))
		return close(fd) == 0;
	close_indirect(&fd);
	return false;
}

/* Returns NULL, or what went wrong. */
static const char *take(struct arena *arena, const struct remote_options *options,
			struct host *host, const struct wire_message *message)
{
	const char *name = wire_text(arena, message);
	size_t skipped = strlen(name) + 1;

	if (message->value >= options->outputs.count || skipped > message->length)
		return "it sent a file that was not asked for";
	const struct remote_output *output = &options->outputs.items[message->value];
	const char *path = remote_output_path(arena, options, output, host->index);
	const char *place = place_of(arena, path, output->is_folder, name);
	uint32_t bit = 1U << message->value;

	if (!place)
		return arena_printf(arena, "it sent '%s', which is no part of %s", name, path);
	if (output->is_rotated)
		place = renumber(arena, host, place);
	if (output->clear && !(host->cleared & bit) && !output->clear(path))
		return arena_printf(arena, "cannot empty %s", path);
	host->cleared |= bit;
	if (output->is_folder && message->kind == WIRE_FILE_NEW)
		private_folders(dirname(arena_strdup(arena, place)));
	if (change_file(message->kind, place, message->data + skipped, message->length - skipped))
		return NULL;
	return arena_printf(arena, "cannot write to %s on this machine: %m", place);
}

bool output_take(struct fleet *fleet, struct host *host, const struct wire_message *message)
{
	struct arena arena = { 0 };
	const char *fault = take(&arena, fleet->options, host, message);

	if (fault)
		console_say(&fleet->console, "error", "%s: %s; ending its run", host->address->name,
			    fault);
	arena_free(&arena);
	return !fault;
}
