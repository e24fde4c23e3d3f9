/* Lets the translator find and read the programs of a host, where user-space probes go. */
#ifndef LOADER_REMOTE_QUESTIONS_H
#define LOADER_REMOTE_QUESTIONS_H

#include "loader/remote/wire.h"

/* On the host: queues the answer to a WIRE_QUESTION or a WIRE_READ. */
void questions_answer(struct wire *wire, const struct wire_message *message);

/* In a build's process: from now on common/locate.h asks over the wire, and exits if that ends. */
void questions_ask_over(struct wire *wire);

#endif
