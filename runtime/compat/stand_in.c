/* Takes the place of a script when the runtime is built.  The commands that kbuild uses for this
 * file are replayed for each script, and the symbol versions that it works out are reused, so this
 * file imports all that a compiler may add to handlers. */
#include "cpu/imports.h"
#include "stp_module.h"

const struct stp_module stp_module __attribute__((__weak__));

void stp_stand_in(void (*callback)(char *), const char *from, unsigned long size);

/* The array brings in the stack protector, and the callback the indirect-branch thunks. */
void stp_stand_in(void (*callback)(char *), const char *from, unsigned long size)
{
	char text[256];

	__builtin_memset(text, 0, size);
	callback(text);
	__builtin_memcpy(text, from, size);
	callback(text);
	__builtin_memmove(text, text + 1, size);
	callback(text + __builtin_memcmp(text, from, size));
	callback(text + __builtin_strcmp(text, from));
	callback(text + __builtin_strncmp(text, from, size));
	callback(text + __builtin_strlen(from));
}
