/* What can be told of a shell command without running it. */
#ifndef COMMON_SYSTEM_COMMAND_TEXT_H
#define COMMON_SYSTEM_COMMAND_TEXT_H

#include "common/base/arena.h"

/* The name of its program; NULL if it takes a shell to tell. */
const char *program_of_command(struct arena *arena, const char *command);

/* Appends the path of each word that names a program, unless it is there. */
void programs_of_command(struct arena *arena, const char *command, text_list *out);

/* Each value that a variable may have for its programs, ours included; "" for none. */
text_list settings_of_command(struct arena *arena, const char *command, const char *variable);

#endif
