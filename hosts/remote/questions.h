/* Lets the translator find and read the programs of a host, where user-space probes go. */
#ifndef HOSTS_REMOTE_QUESTIONS_H
#define HOSTS_REMOTE_QUESTIONS_H

#include "common/target/facts.h"
#include "hosts/remote/wire.h"

/* On the host: queues the answer to a WIRE_QUESTION, a WIRE_READ or a WIRE_FACT. */
void questions_answer(struct wire *wire, const struct wire_message *message);

/* In a build's process: from now on common/locate/locate.h asks over the wire, and exits if that
 * ends. */
void questions_ask_over(struct wire *wire);

/* Of the host's kernel, over that same link. */
fact_reader questions_ask_fact;

#endif
