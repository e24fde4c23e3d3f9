/* The agent's half of an output: sends the files of a folder as they grow.  They are taken to be
 * appended to, cut short, replaced or removed, and never changed in place. */
#ifndef COMMANDS_AGENT_MIRROR_H
#define COMMANDS_AGENT_MIRROR_H

#include "common/base/table.h"
#include "hosts/remote/wire.h"

struct mirror {
	struct arena *arena;
	uint32_t number; /* of the output */
	const char *folder;
	struct table files;
	uint64_t round;
	bool failed; /* a file could not be read, and it has said so */
};

/* Queues what has changed, until the wire has enough to do.  Returns true if that was all. */
bool mirror_update(struct mirror *mirror, struct wire *wire);

#endif
