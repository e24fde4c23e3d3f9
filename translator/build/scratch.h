/* The run's private temporary folder, and the programs that work in it. */
#ifndef BUILD_SCRATCH_H
#define BUILD_SCRATCH_H

#include "common/system/process.h"

/* `name` in the folder, which is made on first use and removed at exit, also when a signal ends
 * the run.  Its path has no character that kbuild would trip on. */
const char *scratch_path(struct arena *arena, const char *name);

bool scratch_holds(const char *path);

/* -k: leaves the folder at exit, and says where it is. */
void scratch_keep(void);
bool scratch_is_kept(void);

/* Does now what would be done at exit. */
void scratch_close(void);

/* Ends the process, tidily, if a signal has asked for that. */
void scratch_heed_signals(void);

/* As command_run(), but a signal to us ends the command and then us.  `watch`, unless NULL, is
 * called whenever the output has grown. */
int scratch_run(const struct command *command, struct buffer *output, void (*watch)(void *data),
		void *data);

#endif
