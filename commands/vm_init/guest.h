/* The guest's first process.  It is static, and runs from the initrd. */
#ifndef COMMANDS_VM_INIT_GUEST_H
#define COMMANDS_VM_INIT_GUEST_H

#include "hosts/vm/link.h"

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* Writes the message and errno's text to the console, and powers off. */
_Noreturn void give_up(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Waits for a whole message.  The caller frees the bytes, which a NUL follows. */
char *port_receive(int port, struct link_header *header);
void port_send(int port, enum link_kind kind, int value);

/* machine.c: each of these gives up if it fails. */
void load_modules(const char *group);
void mount_root(void);
void mount_share(int number, const char *place);
void mount_output(int number);
void enter_root(void);
void raise_interface(const char *name, const char *address);

/* Runs the command, passing on its input, output and signals.  Returns its status once all that
 * it wrote has been sent. */
int relay_command(int port, char **words, char **environment, bool one_stream);

#endif
