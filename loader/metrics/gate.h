/* --metrics under --vm.  A guest cannot tell who is behind a forwarded port.  So its loader answers
 * only a token of our own making, and we serve its pages here, to those who may have them. */
#ifndef LOADER_METRICS_GATE_H
#define LOADER_METRICS_GATE_H

#include "common/system/endpoint.h"
#include "loader/metrics/http.h"

struct gate {
	union endpoint inner; /* to forward to the guest's loader */
	char token[33];	      /* to give it */

	/* Private */
	struct http *http;
	int reservation;
};

/* Says why it fails.  gate_close() is valid either way, and on a zeroed struct. */
bool gate_open(struct gate *gate, union endpoint *outer, const struct access *access);
void gate_close(struct gate *gate);

#endif
