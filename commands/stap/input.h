/* Finds the script that the command line names. */
#ifndef COMMANDS_STAP_INPUT_H
#define COMMANDS_STAP_INPUT_H

#include "commands/stap/options.h"

/* Sets the job's script and its arguments.  Complains and returns false if there is none. */
bool input_read(struct options *o);

/* Prints the index of examples: each name, and what it is for. */
void input_list_examples(struct arena *arena);

bool input_read_example(struct options *o, const char *name);

#endif
