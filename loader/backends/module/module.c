/* Takes a loaded module through its run, by its netlink channel and its session file. */
#include "loader/backends/module/module.h"

#include "common/files/files.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <fcntl.h>
#include <sys/ioctl.h>

struct module *module_new(struct program *program)
{
	struct module *module = arena_new(program->arena, struct module);

	module->file = -1;
	program->state = module;
	return module;
}

void module_publish_layout(struct program *program)
{
	const struct stp_layout *layout = &module_of(program)->layout;

	program->ring_count = program->cpu_limit = layout->cpu_limit;
	program->buffer_size = layout->buffer_size;
	program->anchor = layout->anchor;
}

static bool connect_to(struct program *program, const struct stp_settings *settings)
{
	struct module *module = module_of(program);

	module->control = control_open(program->name);
	if (!module->control)
		return complain("cannot reach module %s by netlink: %m", program->name);
	module->file = control_attach(module->control, settings, &module->layout);
	if (module->file < 0 && errno == EPROTONOSUPPORT)
		return complain("%s speaks a protocol that this staprun does not; upgrade staprun",
				program->path);
	module_publish_layout(program);
	return module->file >= 0 || program_failed_to(program, "attach to");
}

static bool configure(struct program *program, const text_list *settings)
{
	const struct module *module = module_of(program);
	uint32_t count;
	uint64_t *addresses = program_addresses(program, &count);

	if (count != module->layout.address_count)
		return complain("cannot run %s: its manifest is damaged; build it again",
				program->path);
	if (!control_resolve(module->control, addresses, count))
		return program_failed_to(program, "give addresses to");
	vec_each(setting, settings) {
		size_t length = strcspn(setting, "=");

		if (!module_has_parameter(program, setting) &&
		    !control_set(module->control, arena_strndup(program->arena, setting, length),
				 setting + length + 1))
			return program_failed_to(program, "set a global of");
	}
	return true;
}

static bool open_parts(struct program *program)
{
	return ioctl(module_of(program)->file, STP_IOCTL_OPEN, 0) == 0 ||
	       program_failed_to(program, "set up");
}

static bool arm(struct program *program)
{
	return ioctl(module_of(program)->file, STP_IOCTL_START, 0) == 0 ||
	       program_failed_to(program, "start");
}

static void stop(struct program *program)
{
	struct control *control = module_of(program)->control;

	if (control)
		control_stop(control);
}

static bool get_status(struct program *program, struct stp_status *status)
{
	return control_status(module_of(program)->control, status);
}

static const struct stp_message *take_message(struct program *program, struct buffer *room)
{
	return control_message(module_of(program)->control, room);
}

static void wait_for_news(struct program *program, int milliseconds)
{
	struct pollfd news = { .fd = module_of(program)->file, .events = POLLIN };

	poll(&news, 1, milliseconds);
}

static bool upload(struct program *program, const char *part, const void *data, size_t size)
{
	return control_upload(module_of(program)->control, part, data, size);
}

static bool take_snapshot(struct program *program, struct stp_snapshot *request)
{
	return ioctl(module_of(program)->file, STP_IOCTL_SNAPSHOT, request) == 0;
}

static bool read_probe(struct program *program, const char *name, struct buffer *text)
{
	AUTO_FREE char *path = xasprintf("/proc/systemtap/%s/%s", program->name, name);

	return read_file(path, text);
}

static bool write_probe(struct program *program, const char *name, const char *text)
{
	AUTO_FREE char *path = xasprintf("/proc/systemtap/%s/%s", program->name, name);
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);

	return fd >= 0 && write_fully(fd, text, strlen(text));
}

bool module_finish(struct program *program)
{
	return ioctl(module_of(program)->file, STP_IOCTL_FINISH, 0) == 0;
}

static void disconnect(struct program *program)
{
	struct module *module = module_of(program);

	close_indirect(&module->file);
	module->file = -1;
}

void module_close(struct program *program)
{
	struct module *module = module_of(program);

	disconnect(program);
	control_close(module->control);
	buffer_free(&module->image);
}

const struct backend module_backend = {
	.suffix = ".ko",
	.noun = "module",

	.read = module_read,
	.load = module_load,
	.connect = connect_to,
	.configure = configure,
	.open_parts = open_parts,
	.arm = arm,

	.stop = stop,
	.status = get_status,
	.message = take_message,
	.wait = wait_for_news,
	.upload = upload,

	.open_buffers = module_open_buffers,
	.close_buffers = module_close_buffers,
	.exchange = module_exchange,
	.flush = module_flush,

	.snapshot = take_snapshot,
	.read_probe = read_probe,
	.write_probe = write_probe,

	.finish = module_finish,
	.disconnect = disconnect,
	.unload = module_unload,
	.close = module_close,

	.detach = module_detach,
	.rejoin = module_rejoin,
	.resume = module_resume,
	.remove = module_remove,
};
