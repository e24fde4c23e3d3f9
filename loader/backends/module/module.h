/* The back end that runs a script as a kernel module.  Most of these are its hooks, whose contracts
 * are in backend.h. */
#ifndef LOADER_BACKENDS_MODULE_MODULE_H
#define LOADER_BACKENDS_MODULE_MODULE_H

#include "loader/backends/module/control.h"
#include "loader/program/program.h"

extern const struct backend module_backend;

/* The state of a program that is a module. */
struct module {
	struct buffer image; /* empty for a run that was rejoined */
	struct control *_Atomic control;
	int file; /* the session file, or -1 */
	struct stp_layout layout;

	/* While the buffers are open.  Where they cannot be mapped, `rings` is a copy. */
	char *rings;
	struct control *fetcher;
	uint64_t *fetched; /* how far each CPU's has been copied */
};

static inline struct module *module_of(const struct program *program)
{
	return program->state;
}

/* module.c */
struct module *module_new(struct program *program);
void module_publish_layout(struct program *program);
bool module_finish(struct program *program);
void module_close(struct program *program);

/* file.c */
bool module_read(struct program *program, bool wants_unique_name);
bool module_load(struct program *program, const text_list *settings);
bool module_unload(struct program *program);

/* Whether "name=value" is for a parameter that the kernel sets, and not for a script's global. */
bool module_has_parameter(const struct program *program, const char *setting);

/* buffers.c */
bool module_open_buffers(struct program *program);
void module_close_buffers(struct program *program);
bool module_exchange(struct program *program, struct stp_exchange *exchange);
bool module_flush(struct program *program, uint64_t *now);

/* detached.c */
bool module_detach(struct program *program, const struct buffer *note);
bool module_rejoin(struct program *program);
bool module_resume(struct program *program, struct stp_exchange *tails);
bool module_remove(const char *pattern);

#endif
