/* What the two halves of the provider of kernel.syscall() share. */
#ifndef PROVIDERS_KERNEL_SYSCALL_H
#define PROVIDERS_KERNEL_SYSCALL_H

#include "translator/providers/kernel/kernel.h"

/* By row, as in runtime/providers/syscall.h. */
extern const char *const syscall_names[];

void list_syscall_variables(struct unit *u, const struct site *site, text_list *names);

/* "@entry:NAME" is what the variable NAME of the call's entry alias would be, and
 * "@text:NAME" is the string that the parameter NAME points to, if it is one. */
struct expr *read_syscall_variable(struct unit *u, const struct site *site, const char *name,
				   struct span span);
struct expr *write_syscall_variable(struct unit *u, const struct site *site, const char *name,
				    struct expr *value);

#endif
